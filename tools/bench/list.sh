#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Times kpoolctl list over many pools of one program.
#
#	tools/bench/list.sh [POOLS]
#
# KPOOL_ENGINE picks their engine. More than 256 on the kernel's take root.
set -euo pipefail

top=$(realpath "$(dirname "$0")/../..")
build=${KPOOL_BUILD:-$top/build}
pools=${1:-1000}

die() {
	echo "list.sh: $*" >&2
	exit 1
}

[[ $pools =~ ^[1-9][0-9]*$ ]] || die "'$pools' is not a number of pools"
KPOOL_SOCKET_DIR=$(mktemp -d)
export KPOOL_SOCKET_DIR
# A running pool would make its socket again.
trap 'kill "${COPROC_PID-}" 2>/dev/null || true; wait; rm -rf "$KPOOL_SOCKET_DIR"' EXIT
ulimit -n "$(ulimit -Hn)"

coproc exec "$build/examples/busy" -i $((pools - 1))
read -r _ <&"${COPROC[0]}" || die "cannot make $pools pools"

seen=$("$build/kpoolctl" list | grep -Ec '^(busy|idle)@[^ ]+ +RUNNING') || true
((seen == pools)) || die "kpoolctl list shows $seen running pools, not $pools"

echo "$pools pools, $("$build/kpoolctl" show busy | awk '$1 == "engine" { print $2 }') engine"
hyperfine --shell none --warmup 1 --runs "${RUNS:-10}" \
	--command-name 'kpoolctl list' "$(printf %q "$build/kpoolctl") list" \
	--command-name 'kpoolctl list --json' "$(printf %q "$build/kpoolctl") list --json"
