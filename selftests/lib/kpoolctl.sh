# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# What the tests of kpoolctl share.

# shellcheck source=selftests/lib/tap.sh
. "${BASH_SOURCE[0]%/*}/tap.sh"

PATH=$KPOOL_BUILD:$PATH
export LC_ALL=C

# reference DIR [TOOL]: what "kpoolctl hash DIR" has to print.
reference() {
	find "$1" -type f -print0 | sort -z | xargs -0 "${2:-sha256sum}"
}

# empty_reference DIR: the same for empty files, whose paths may be too long for sha256sum.
empty_reference() {
	find "$1" -type f | sort | sed "s/^/$(sha256sum </dev/null | tr -d -)/"
}

# make_tree DIR COUNT: that many files, all different, in two levels.
make_tree() {
	local i

	mkdir -p "$1"/{0..4}
	for ((i = 0; i < $2; i++)); do
		echo "file $i" >"$1/$((i % 5))/$i"
	done
}

# make_gates FILE...: each keeps a worker busy, in no space at all, until open_gates.
make_gates() {
	truncate -s 1T "$@"
}

open_gates() {
	truncate -s 0 "$@"
}

# end_stream FIFO: its reader sees an empty stream.
end_stream() {
	timeout 60 cp /dev/null "$1"
}

# start COMMAND...: in the background as $pid, with its output in bg.out and bg.err. It gets the
# SIGINT that a script's background jobs ignore, and leaves the CPUs to the test.
start() {
	nice -n 19 env --default-signal=INT,PIPE "$@" >bg.out 2>bg.err &
	pid=$!
	trap 'kill -KILL $(jobs -p) 2>/dev/null || true' EXIT
}

# expect_exit STATUS: of what was started last.
expect_exit() {
	local status=0

	wait "$pid" || status=$?
	((status == $1)) || fail "exited with $status, not $1" "$(tail -n 20 bg.err)"
}

# Sets $ordinary to a prefix that runs ./kpoolctl, a copy, without root's privileges.
# shellcheck disable=SC2034 # for the tests
prepare_ordinary_user() {
	cp "$KPOOL_BUILD/kpoolctl" .
	ordinary=(env)
	((EUID)) || ordinary=(setpriv --reuid 65534 --regid 65534 --clear-groups)
}

# The rest needs the module.

# As prepare_ordinary_user, but the user may open /dev/kpool.
# shellcheck disable=SC2034 # for the tests
prepare_pool_user() {
	prepare_ordinary_user
	ordinary[-1]=--groups=$(stat -c %g /dev/kpool)
}

# reads FILE VALUE
reads() {
	[[ $(<"$1") == "$2" ]]
}

# count_hash_pools COUNT: sets $pool and $sys to the name and the directory of the newest.
# shellcheck disable=SC2034 # for the tests
count_hash_pools() {
	local dir id newest=-1 count=0

	for dir in /sys/class/kpool/hash@*; do
		[[ -e $dir/state ]] || continue
		id=${dir#*@} count=$((count + 1))
		((id < newest)) || newest=$id
	done
	pool=hash@$newest sys=/sys/class/kpool/hash@$newest
	((count == $1))
}

# start_pool COMMAND...: starts a command that creates one more pool named "hash".
start_pool() {
	wait_until count_hash_pools "${started:=0}"
	start "$@"
	started=$((started + 1))
	wait_until count_hash_pools "$started"
}
