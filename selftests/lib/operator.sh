# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Programs for an operator to look at. Their pools take the kernel engine if they can.
# shellcheck disable=SC2034 # for the tests

# shellcheck source=selftests/lib/kpoolctl.sh
. "${BASH_SOURCE[0]%/*}/kpoolctl.sh"

# Each case has a directory of its own, and so sockets of its own.
export KPOOL_SOCKET_DIR=.

engine=embedded
[[ ! -w /dev/kpool ]] || engine=kernel

HOUR=3600000
NASTY=$'a"b\n\e[2J\xff\\'

clean_up() {
	[[ ! -S tmux ]] || tmux -S tmux kill-server 2>/dev/null || true
	# shellcheck disable=SC2046 # several words
	kill -KILL $(jobs -p) 2>/dev/null || true
	wait 2>/dev/null
}

# launch COMMAND...: starts a program that prints its pool's name. Sets $pool and $pid.
launch() {
	[[ -p input ]] || mkfifo input
	rm -f named
	mkfifo named
	trap clean_up EXIT
	"$@" <>input >named &
	pid=$!
	read -r pool <named || fail "$1 did not start"
}

busy() {
	launch "$KPOOL_BUILD/examples/busy" "$@"
}

# incident ARGUMENT...: see subject/incident.c.
incident() {
	launch "$KPOOL_BUILD/selftests/subject/incident" "$@"
}

# stuck COUNT ARGUMENT...: a pool that gets that many tasks, which do not end.
stuck() {
	busy -e $HOUR -r $HOUR -b "$@"
	wait_until holds ".accepted + .rejected == $1 and .starting == 0"
}

# holds JQ_CONDITION: of what show says about $pool.
holds() {
	kpoolctl show --json "$pool" | jq -e ".pools[0] | $1" >/dev/null
}

is_stopped() {
	! grep -L '^State:.T' /proc/"$1"/task/*/status | grep -q .
}

# stop_program: suspends every thread of $pid.
stop_program() {
	kill -STOP "$pid"
	wait_until is_stopped "$pid"
}

# has_line EXTENDED_REGEX [FILE]
has_line() {
	grep -Eqx -- "$1" "${2:-out}" || fail "no line matches: $1" "$(<"${2:-out}")"
}

is_plain_ascii() {
	if grep -n '[^ -~]' "$1"; then
		fail "$1 has bytes that are not printable ASCII"
	fi
}
