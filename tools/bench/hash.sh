#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Compares kpoolctl hash with parallel runs of openssl dgst, on a warm cache.
#
#	tools/bench/hash.sh [DIR]
#
# DIR holds many small files (/usr/include). The large ones are made in TMPDIR: 1 GiB.
set -euo pipefail

top=$(realpath "$(dirname "$0")/../..")
kpoolctl=${KPOOL_BUILD:-$top/build}/kpoolctl
small=${1:-/usr/include}
runs=${RUNS:-20}

die() {
	echo "hash.sh: $*" >&2
	exit 1
}

digests() {
	sed 's/^\\//; s/ .*//' | sort
}

# compare TITLE DIR FILES_PER_OPENSSL
compare() {
	local ours theirs

	printf -v ours '%q hash %q' "$kpoolctl" "$2"
	printf -v theirs 'find %q -type f -print0 | xargs -0 -P %d -n %d openssl dgst -sha256' \
		"$2" "$(nproc)" "$3"

	/usr/bin/time -f %M -o "$scratch/rss" "$kpoolctl" hash "$2" >"$scratch/ours"
	find "$2" -type f -print0 | xargs -0 openssl dgst -sha256 -r | digests |
		cmp - <(digests <"$scratch/ours") || die "the digests of $2 differ"
	hyperfine --shell bash --style none --warmup 2 --runs "$runs" --export-csv "$scratch/times" \
		-n ours "$ours" -n theirs "$theirs"
	awk -F , -v title="$1" -v files="$(wc -l <"$scratch/ours")" -v rss="$(<"$scratch/rss")" '
		{ wall[$1] = 1000 * $4; cpu[$1] = 1000 * ($5 + $6) }
		END {
			printf "%-6s %6d %9.0f %9.0f %7.2f %9.0f %9.0f %8.1f\n", title, files,
			       wall["ours"], wall["theirs"], wall["theirs"] / wall["ours"],
			       cpu["ours"], cpu["theirs"], rss / 1024
		}' "$scratch/times"
}

[[ -x $kpoolctl ]] || die "$kpoolctl is missing; run make"
[[ -d $small ]] || die "'$small' is not a directory"
"$top/tools/setup" bench
scratch=$(mktemp -d --tmpdir kpool-bench.XXXXXX)
trap 'rm -rf "$scratch"' EXIT

mkdir "$scratch/large"
head -c 1G /dev/urandom | split -b 128M - "$scratch/large/"
sync "$scratch/large"/*

echo "$(nproc) CPUs, $runs runs, load $(cut -d ' ' -f 1 /proc/loadavg)"
printf '%13s %19s %7s %19s %8s\n' '' 'median wall ms' '' 'mean CPU ms' 'peak RSS'
printf '%13s %9s %9s %7s %9s %9s %8s\n' files kpoolctl openssl speedup kpoolctl openssl MiB
compare small "$small" 1000
compare large "$scratch/large" 1
