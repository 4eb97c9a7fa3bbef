# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Pools for a test of kpoolctl to look at, and programs that end with the case.

# shellcheck source=selftests/lib/tap.sh
. "${BASH_SOURCE[0]%/*}/tap.sh"

PATH=$KPOOL_BUILD:$PATH
export LC_ALL=C
# Each case has a directory of its own.
export KPOOL_SOCKET_DIR=.

# background NAME COMMAND...: as $pid, with its output in NAME.out and NAME.err.
background() {
	: >"$1.out"
	"${@:2}" >"$1.out" 2>"$1.err" &
	pid=$!
	trap '{ kill -KILL $(jobs -p) || true; wait; } 2>/dev/null' EXIT
}

# announced NAME: the program that was started last has printed a line.
announced() {
	kill -0 "$pid" || fail "$1 has ended" "$(<"$1.err")"
	[[ -s $1.out ]]
}

# subject ARGUMENT...: see subject/subject.c. Sets $pool to the name of its last pool.
# shellcheck disable=SC2034 # for the tests
subject() {
	background subject "$KPOOL_BUILD/selftests/subject/subject" "$@"
	wait_until announced subject
	pool=$(tail -n 1 subject.out)
}

all_threads_stopped() {
	! grep -h '^State:' "/proc/$1"/task/*/status | grep -qv stopped
}

# freeze PID
freeze() {
	kill -STOP "$1"
	wait_until all_threads_stopped "$1"
}

# end PID: it has to take SIGTERM for a normal end.
end() {
	kill -TERM "$1"
	wait "$1"
}

# start_server: on a free port. Sets $url.
# shellcheck disable=SC2034 # for the tests
start_server() {
	background server kpoolctl serve --port 0
	wait_until announced server
	url=$(<server.out)
}
