#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The file server example moves the right bytes, and says so when it is full or too late.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

[[ ! -w /dev/kpool ]] || export KPOOL_ENGINE=kernel

# serve [SETTING=VALUE...]: a slow machine must not make requests late.
serve() {
	mkdir files
	echo 0123456789 >files/digits
	"$KPOOL_BUILD/examples/fileserver" files queue_timeout_ms=1h run_timeout_ms=1h "$@" >port &
	server=$!
	trap 'kill -KILL "$server"' EXIT
	wait_until test -s port
	address=/dev/tcp/127.0.0.1/$(<port)
}

# ask LINE [FILE]: sends both, and prints the answer.
ask() {
	{
		echo "$1" >&3
		[[ ! ${2-} ]] || cat "$2" >&3
		cat <&3
	} 3<>"$address"
}

gets_what_was_put_while_another_client_stays_silent() {
	serve
	exec 4<>"$address"
	printf 'put late 0 2\nx' >&4
	head -c 65536 /dev/urandom >data
	expect_eq 'ok 65536' "$(ask 'put copy 100 65536' data)"
	cmp data files/copy 0 100
	ask 'get copy 100 65536' | cmp - <(echo 'ok 65536' && cat data)
	expect_eq $'ok 3\n89' "$(ask $' GET  digits 8 100 \r')"
	expect_eq 'ok 0' "$(ask 'get digits 99 1')"
	printf y >&4
	expect_eq 'ok 2 xy' "$(cat - files/late <&4 | xargs)"
}

# The server finds all the requests at once when it is continued.
a_burst_overflows() {
	local sockets=() socket answer overflowed=1

	kill -STOP "$server"
	for _ in {1..32}; do
		exec {socket}<>"$address"
		echo 'get digits 2 3' >&"$socket"
		sockets+=("$socket")
	done
	kill -CONT "$server"
	for socket in "${sockets[@]}"; do
		read -r -d '' answer <&"$socket" || true
		exec {socket}>&-
		expect_match $'^(busy|ok 3\n234)$' "$answer"
		[[ $answer != busy ]] || overflowed=0
	done
	return "$overflowed"
}

turns_away_what_does_not_fit_its_queue() {
	serve core_size=1 max_size=1 queue_capacity=1
	wait_until a_burst_overflows
	expect_eq $'ok 1\n0' "$(ask 'get digits 0 1')"
}

# The first request starts the worker, and does not go through the queue.
does_not_run_a_request_that_is_past_its_deadline() {
	serve core_size=1 max_size=1 queue_timeout_ms=1ns
	ask 'get digits 0 1'
	printf x >data
	expect_eq late "$(ask 'put digits 0 1' data)"
	expect_eq 0123456789 "$(<files/digits)"
}

explains_a_bad_request_and_goes_on() {
	local line

	serve
	ln -s ../port files/link
	mkfifo files/fifo
	for line in '' 'get digits 0' 'get digits -1 1' 'get digits 0 65537' 'take digits 0 1' \
		'get ../port 0 1' 'get digits 0 1 2'; do
		expect_eq 'error: Bad message' "$(ask "$line")"
	done
	expect_eq 'error: No such file or directory' "$(ask 'get none 0 1')"
	expect_eq 'error: Too many levels of symbolic links' "$(ask 'get link 0 1')"
	expect_eq 'error: Operation not supported' "$(ask 'get fifo 0 1')"
	expect_eq $'ok 1\n0' "$(ask 'get digits 0 1')"
}

tap_run gets_what_was_put_while_another_client_stays_silent turns_away_what_does_not_fit_its_queue \
	does_not_run_a_request_that_is_past_its_deadline explains_a_bad_request_and_goes_on
