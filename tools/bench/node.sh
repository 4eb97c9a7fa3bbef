#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Compares a server on Debian's node with the same under kpoolctl run. They take turns under wrk.
#
#	tools/bench/node.sh [ROW...]
set -euo pipefail

top=$(realpath "$(dirname "$0")/../..")
export KPOOL_BUILD=${KPOOL_BUILD:-$top/build}
runs=${RUNS:-5}
declare -A ports

die() {
	echo "node.sh: $*" >&2
	exit 1
}

# serve NAME [PREFIX...]
serve() {
	local from

	exec {from}< <(LD_PRELOAD=$KPOOL_BUILD/bench/slow_disk.so exec "${@:2}" \
		"$top/tools/upstream" --host-network node "$top/tools/bench/node/server.js")
	servers+=($!)
	read -r "ports[$1]" <&"$from" || die "the server '$1' did not start"
}

# load SERVER PATH CONNECTIONS SECONDS: prints the requests a second, and the p99 in ms.
load() {
	wrk -t 1 -c "$3" -d "$4" --timeout 30 --latency "http://127.0.0.1:${ports[$1]}/$2" | awk '
		/Non-2xx|Socket errors/ { exit 1 }
		$1 == "99%" { p99 = $2 * ($2 ~ /us$/ ? 0.001 : $2 ~ /ms$/ ? 1 : 1000) }
		$1 == "Requests/sec:" { print $2, p99 }'
}

# The requests that wrk has abandoned must not run into the next measurement.
drain() {
	curl -sSf -o /dev/null --noproxy '*' "http://127.0.0.1:${ports[$1]}/$2"
}

# throughput SERVER PATH CONNECTIONS
throughput() {
	load "$@" 1 | cut -d ' ' -f 1
	drain "$1" "$2"
}

# read_p99 SERVER PATH CONNECTIONS: of file reads, while that load runs.
read_p99() {
	load "$@" 3 >/dev/null &
	load "$1" read 4 3 | cut -d ' ' -f 2
	wait $!
	drain "$1" "$2"
}

# spread FILE: prints the median of its numbers, then the least and the most.
spread() {
	sort -g "$1" | awk '{ v[NR] = $1 }
		END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2, v[1], v[NR] }'
}

# compare ROW UNIT MEASURE PATH CONNECTIONS
compare() {
	local order=(stock kpool) server i

	[[ ${#rows[@]} == 0 || " ${rows[*]} " == *" $1 "* ]] || return 0
	for server in "${order[@]}"; do
		throughput "$server" "$4" "$5" >/dev/null
		: >"$server.txt"
	done
	for ((i = 0; i < runs; i++)); do
		for server in "${order[@]}"; do
			"$3" "$server" "$4" "$5" >>"$server.txt"
		done
		order=("${order[1]}" "${order[0]}")
	done
	echo "$(spread stock.txt) $(spread kpool.txt)" | awk -v row="$1" -v unit="$2" '{
		printf "%-18s %-10s %9.5g %-20s %9.5g %-20s %6.3f\n", row, unit,
		       $1, "(" $2 ".." $3 ")", $4, "(" $5 ".." $6 ")", $4 / $1
	}'
}

rows=("$@") servers=()
scratch=$(mktemp -d --tmpdir kpool-bench.XXXXXX)
trap 'kill "${servers[@]}"; rm -rf "$scratch"' EXIT
cd "$scratch"
unset UV_THREADPOOL_SIZE
export KPOOL_SOCKET_DIR=$scratch
serve stock
serve kpool "$KPOOL_BUILD/kpoolctl" run --name node --

echo "node $("$top/tools/upstream" node --version), $(nproc) CPUs, medians of $runs"
printf '%39s %30s %27s\n' stock 'kpoolctl run' ratio
compare blocking requests/s throughput mixed 64
compare read-behind-block 'p99 ms' read_p99 mixed 64
compare read-behind-hash 'p99 ms' read_p99 hash 64
compare hash requests/s throughput hash 16
compare gzip requests/s throughput gzip 16
compare read requests/s throughput read 16
compare stat requests/s throughput stat 16
