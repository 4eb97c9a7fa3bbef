#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The server example keeps answering while its workers block, and sheds what does not fit.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

readonly HOUR=3600000 ROOM=8
[[ ! -w /dev/kpool ]] || export KPOOL_ENGINE=kernel

start_server() {
	"$KPOOL_BUILD/examples/server" >port &
	server=$!
	trap 'kill -KILL "$server"' EXIT
	wait_until test -s port
	port=$(<port)
}

stop_server() {
	kill -TERM "$server"
	trap - EXIT
	wait "$server"
}

# ask LINE: prints the answer.
ask() {
	local socket answer

	exec {socket}<>"/dev/tcp/127.0.0.1/$port"
	echo "$1" >&"$socket"
	read -r answer <&"$socket"
	exec {socket}>&-
	echo "$answer"
}

answers_while_other_clients_block_or_stay_silent() {
	start_server
	exec 3<>"/dev/tcp/127.0.0.1/$port" 4<>"/dev/tcp/127.0.0.1/$port"
	echo "$HOUR" >&3
	printf 1 >&4
	expect_eq 'done' "$(ask 0)"
	echo 0 >&4
	expect_eq 'done' "$(cat <&4)"
	stop_server
	expect_eq stopped "$(cat <&3)"
}

sheds_load_when_full_and_answers_everyone_at_the_end() {
	local i

	start_server
	for ((i = 0; i <= ROOM; i++)); do
		ask "$HOUR" >>answers &
	done
	wait_until grep -qs busy answers
	expect_eq busy "$(ask 0)"
	stop_server
	wait
	expect_eq "1 busy $ROOM stopped" "$(sort answers | uniq -c | xargs)"
}

explains_a_bad_request_and_goes_on() {
	local line

	start_server
	for line in '' soon -1 5s $((HOUR + 1)); do
		expect_match '^expected a line with 0 to' "$(ask "$line")"
	done
	expect_eq 'done' "$(ask 1)"
	stop_server
}

tap_run answers_while_other_clients_block_or_stay_silent \
	sheds_load_when_full_and_answers_everyone_at_the_end explains_a_bad_request_and_goes_on
