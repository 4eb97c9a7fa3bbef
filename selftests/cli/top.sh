#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl top, driven in tmux.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/operator.sh
. "$(dirname "$0")/../lib/operator.sh"

terminal() {
	LC_ALL=C.UTF-8 tmux -S tmux -f /dev/null "$@"
}

# open_top LOCALE: on the pools that the examples make.
open_top() {
	terminal new-session -d -x 80 -y 24 -c "$PWD" \
		env LC_ALL="$1" "$KPOOL_BUILD/kpoolctl" top --delay 200ms '[iw]*@*'
}

press() {
	terminal send-keys "$@"
}

# shows LINE EXTENDED_REGEX: leaves the screen in the file "screen".
shows() {
	terminal capture-pane -p >screen
	sed -n "$1p" screen | LC_ALL=C.UTF-8 grep -Eq -- "$2"
}

await() {
	(wait_until shows "$@") || fail "$(<screen)"
}

the_saturated_pool_is_found_resized_and_drains() {
	busy -n web -i 2 -m 32 queue_capacity=16
	wait_until holds '.alerts != []'
	open_top C.UTF-8
	await 3 "^! $pool +█{8} +2/2 +1[0-9]/16 .*█$"
	await 4 '^  idle@[^ ]+ +·{8} +0/2 +0/16 .*▁$'
	press Enter
	await 3 '^queue █.* 1[0-9]/16 .*█'
	await 8,9 '^upload +[0-9]+ +[1-9]'
	await 10,13 '^[0-9]+ +(blocked|running) +[^ ]+ query .* query$'

	press s Enter 99 Enter
	await 23 'Refused: max_size 99 is above the 32'
	press Enter 1x BSpace 6 Enter
	await 23 'core_size 2 -> 16  max_size 2 -> 16'
	await 3 '^queue ·+ +0/16 .*▁$'
	holds ".core_size == 16 and .engine == \"$engine\""

	kill "$pid"
	await 2 'it has gone'
	press Escape
	await 1 '0 pools'
	press q
	wait_until has_quit
}

has_quit() {
	! terminal has-session 2>/dev/null
}

it_fits_any_size_in_ascii() {
	busy -n web -i 30 -r 1 -l "$NASTY"
	open_top C
	await 22 '^  idle@[^ ]+ +\.{8} .*_$'
	press End
	await 22 "^. $pool "
	terminal resize-window -x 120 -y 40
	await 40 '^Up/Down choose'
	await 33 "^. $pool .* [_.,=+*#-]+$"
	terminal resize-window -x 20 -y 5
	await 5 '^Up/Down choose +En~$'
	await 3 '^. web@'
	terminal resize-window -x 80 -y 24
	press Enter
	await 8 '^a"b\\x0a\\x1b\[2J'
	await 24 '^Up/Down scroll'
	is_plain_ascii screen
}

pools_are_told_apart_sorted_and_filtered() {
	local stem=ingest-of-the-orders-from-western-europe-shard

	stuck 1 -n "$stem-1" alert_stuck_ms=0
	stuck 5 -n "$stem-2" alert_age_ms=0 alert_stuck_ms=0
	stuck 1 -n web alert_stuck_ms=1
	open_top C
	await 3 '^! web@[^ ]+ +stuck '
	await 4 '^  ingest-?~.*shard-1@'
	await 5 '^  ingest-?~.*shard-2@'
	press o o o
	await 1 'by queue$'
	await 3 'shard-2@.* 3/64 '
	press / D-1 Enter
	await 1 "1 pool, .*'D-1' hides 2"
	await 3 'shard-1@'
	press Enter
	await 1 "^$stem-1@"
	press Escape
	await 24 'filter'
	press / Escape
	await 1 '3 pools'

	terminal new-window "'$KPOOL_BUILD/kpoolctl' list 'web@*' && sleep 600"
	await 1 '^NAME +STATE .* ALERTS +LONGEST'
	await 2 '^web@.* stuck +[0-9.]+[a-z]+'
}

a_stopped_program_is_shown_as_such() {
	busy -n web -b 0
	stop_program
	open_top C
	await 3 "^! $pool +(not answering|stale +0/2)"
	kill -CONT "$pid"
	await 3 "^  $pool +\.{8} +0/2"
}

it_needs_a_terminal() {
	expect_status 1 kpoolctl top
	has_line 'kpoolctl: top needs a terminal.*' err
}

tap_run the_saturated_pool_is_found_resized_and_drains it_fits_any_size_in_ascii \
	pools_are_told_apart_sorted_and_filtered a_stopped_program_is_shown_as_such it_needs_a_terminal
