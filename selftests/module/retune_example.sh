#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# An echo into sysfs changes the threads of a running program, and no task is lost.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

# start EXAMPLE ARGUMENT...: its input is our descriptor 3, and its output the file "output".
start() {
	mkfifo input
	"$KPOOL_BUILD/examples/$1" "${@:2}" <input >output &
	pid=$!
	exec 3>input
}

finish() {
	exec 3>&-
	wait "$pid"
}

find_pool() {
	pool=$(compgen -G "/sys/class/kpool/$1@*")
}

shows() {
	[[ $(<"$pool/$1") == "$2" ]]
}

has_workers() {
	shows pool_size "$1" && (($(cat "/proc/$pid/task"/*/comm 2>/dev/null | grep -c '^kpool/') == $1))
}

# feed COUNT: blocks that all differ, each of them one task of the compressor.
feed() {
	seq -f %131071.0f $((fed + 1)) $((fed + $1)) | tee -a data >&3
	fed=$((fed + $1))
}

the_compressor_grows_and_shrinks_in_mid_stream() {
	local size fed=0

	start compress
	wait_until find_pool compress
	for size in 1 5 2; do
		echo "$size $size" >"$pool/sizes"
		feed 5
		wait_until has_workers "$size"
	done
	wait_until shows completed "$fed"
	finish
	gunzip <output | cmp - data
}

# The program makes no call meanwhile: the module has to ask it for the thread.
a_long_queue_drains_once_the_core_is_raised() {
	start incidents --hold long-queue
	wait_until test -s output
	pool=/sys/class/kpool/$(<output)
	has_workers 2
	shows queued 14

	echo '3 16' >"$pool/sizes"
	wait_until shows completed 14
	wait_until has_workers 3
	echo '2 2' >"$pool/sizes"
	wait_until has_workers 2
	finish
	expect_match ' 16 accepted, 16 served$' "$(<output)"
}

rejections_end_once_the_maximum_is_raised() {
	start incidents --hold too-small
	wait_until test -s output
	pool=/sys/class/kpool/$(<output)
	has_workers 2
	(($(<"$pool/rejected") >= 10))

	echo '2 16' >"$pool/sizes"
	wait_until has_workers 12
	finish
	expect_match ' 16 accepted, 16 served$' "$(<output)"
}

tap_run the_compressor_grows_and_shrinks_in_mid_stream \
	a_long_queue_drains_once_the_core_is_raised rejections_end_once_the_maximum_is_raised
