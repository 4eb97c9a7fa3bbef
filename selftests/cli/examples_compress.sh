#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The compressor example writes what gunzip reads, in order, in bounded memory.
# shellcheck disable=SC2016,SC2317 # the inner shell expands; the cases are called by name
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

readonly BLOCK=131072 WINDOW=32
compress=$KPOOL_BUILD/examples/compress
[[ ! -w /dev/kpool ]] || export KPOOL_ENGINE=kernel

# Blocks that all differ and are quick to compress.
blocks() {
	seq -f "%$((BLOCK - 1)).0f" "$1"
}

round_trip() {
	expect_status 0 "$compress" <"$1"
	gunzip <out | cmp - "$1"
}

# Slow blocks come first, so that later ones overtake them.
keeps_the_order_beyond_its_window() {
	{ head -c $((2 * BLOCK)) /dev/urandom; blocks $((WINDOW + 8)); echo tail; } >data
	round_trip data
}

packs_nothing_and_whole_blocks() {
	: >empty
	round_trip empty
	blocks 2 >whole
	round_trip whole
}

# It stops at its first write, and the position of the input tells how far it had read.
reads_only_a_window_ahead_of_its_output() {
	truncate -s 1T huge
	{
		expect_status 1 sh -c 'exec "$0" >/dev/full' "$compress"
		expect_match "^pos:.$((WINDOW * BLOCK))"$'\n' "$(cat /proc/self/fdinfo/0)"
	} <huge
	expect_eq 'compress: cannot write the output: No space left on device' "$(<err)"
}

ctrl_c_leaves_a_prefix_that_unpacks() {
	local pid status=0

	blocks $((WINDOW + 3)) >data
	mkfifo input
	"$compress" <input >data.gz &
	pid=$!
	exec 3>input
	cat data >&3
	wait_until test -s data.gz
	kill -INT "$pid"
	wait "$pid" || status=$?
	expect_eq 130 "$status"
	gunzip <data.gz >prefix
	test -s prefix
	head -c "$(stat -c %s prefix)" data | cmp - prefix
}

reports_an_unreadable_input() {
	expect_status 1 "$compress" <.
	expect_eq 'compress: cannot read the input: Is a directory' "$(<err)"
}

tap_run keeps_the_order_beyond_its_window packs_nothing_and_whole_blocks \
	reads_only_a_window_ahead_of_its_output ctrl_c_leaves_a_prefix_that_unpacks \
	reports_an_unreadable_input
