#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl apply --watch: when it acts, and when it leaves a pool alone.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/subject.sh
. "$(dirname "$0")/../lib/subject.sh"

ini() {
	printf '[t-*]\nmax_size = %s\n' "$1"
}

# applied POOL OLD NEW
applied() {
	wait_until grep -qx "$1: max_size $2 -> $3.*" watcher.out
}

start_watcher() {
	background watcher kpoolctl apply --watch "$1"
	watcher=$pid
}

every_way_to_replace_the_file_is_seen() {
	subject t-web
	mkdir one two
	ini 3 >one/pools.ini
	ln -s one current
	ln -s current/pools.ini pools.ini
	start_watcher pools.ini
	applied "$pool" 2 3

	ini 4 >one/pools.ini
	applied "$pool" 3 4
	ini 5 >new
	touch -r one/pools.ini new
	mv new one/pools.ini
	applied "$pool" 4 5
	ini 6 >two/pools.ini
	ln -sfn two current
	applied "$pool" 5 6
	end "$watcher"
}

a_manual_setting_stands_until_the_file_is_replaced_or_reloaded() {
	subject t-old
	local old=$pool

	ini 3 >pools.ini
	start_watcher pools.ini
	applied "$old" 2 3
	kpoolctl set "$old" max_size=9

	KPOOL_ENGINE=embedded subject t-young
	applied "$pool" 2 3
	expect_eq 1 "$(grep -c "^$old:" watcher.out)"
	cp pools.ini new
	mv new pools.ini
	applied "$old" 9 3

	kpoolctl set "$old" max_size=7
	kill -HUP "$watcher"
	applied "$old" 7 3
}

the_last_good_settings_stay() {
	subject t-first
	ini 3 >pools.ini
	start_watcher pools.ini
	applied "$pool" 2 3

	{ ini 4; echo 'core_size = some'; } >new
	mv new pools.ini
	wait_until grep -q "pools.ini:3: cannot read 'some'" watcher.err
	rm pools.ini
	wait_until grep -q 'No such file' watcher.err
	subject t-second
	applied "$pool" 2 3
	expect_eq 1 "$(grep -c '^t-first' watcher.out)"
	expect_eq 1 "$(grep -c pools.ini:3 watcher.err)"

	ini 5 >pools.ini
	applied "$pool" 3 5
}

a_stopped_program_gets_its_settings_when_it_goes_on() {
	KPOOL_ENGINE=embedded subject t-web
	local program=$pid

	freeze "$program"
	ini 3 >pools.ini
	start_watcher pools.ini
	wait_until grep -q "'$pool': its program is not answering" watcher.err
	kill -CONT "$program"
	applied "$pool" 2 3
}

a_file_removed_while_the_watcher_was_down_is_undone() {
	subject t-web
	mkdir pools.d
	ini 3 >pools.d/web.conf
	start_watcher pools.d
	applied "$pool" 2 3
	kill -KILL "$watcher"
	rm pools.d/web.conf
	start_watcher pools.d
	applied "$pool" 3 2
	ini 4 >pools.d/new.conf
	applied "$pool" 2 4
}

a_file_is_not_applied_while_it_is_being_written() {
	subject t-web
	ini 3 >pools.ini
	start_watcher pools.ini
	applied "$pool" 2 3

	{
		printf '[t-*]\nmax_size = 1'
		wait_until grep -q 'still being written' watcher.err
		echo 00
	} >pools.ini
	applied "$pool" 3 100
	expect_eq 2 "$(wc -l <watcher.out)"
}

a_pool_that_cannot_take_its_section_blocks_no_edit() {
	subject t-large core_size=6 max_size=6
	subject t-web
	ini 3 >pools.ini
	start_watcher pools.ini
	applied "$pool" 2 3
	ini 4 >pools.ini
	applied "$pool" 3 4
	grep -q "pools.ini:2: cannot retune 't-large@.*core_size 6 is above max_size 4" watcher.err
}

a_mistake_at_the_start_ends_it() {
	ini many >pools.ini
	expect_status 1 timeout 60 kpoolctl apply --watch pools.ini
	expect_match "pools.ini:2: cannot read 'many'" "$(<err)"
}

tap_run every_way_to_replace_the_file_is_seen \
	a_manual_setting_stands_until_the_file_is_replaced_or_reloaded \
	the_last_good_settings_stay a_stopped_program_gets_its_settings_when_it_goes_on \
	a_file_removed_while_the_watcher_was_down_is_undone \
	a_file_is_not_applied_while_it_is_being_written \
	a_pool_that_cannot_take_its_section_blocks_no_edit a_mistake_at_the_start_ends_it
