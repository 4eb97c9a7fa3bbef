#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Programs under kpoolctl run: what they may rely on, and what an operator sees and may do.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/operator.sh
. "$(dirname "$0")/../lib/operator.sh"

readonly PROGRAMS=$KPOOL_BUILD/selftests/preload

unset UV_THREADPOOL_SIZE
# The library comes before the sanitizer's, but replaces none of its functions.
export ASAN_OPTIONS=verify_asan_link_order=0 TSAN_OPTIONS=die_after_fork=0

# serve POOL COMMAND...: starts selftests/preload/program, whose work lasts until finish.
serve() {
	pool=$1
	mkfifo input output
	trap clean_up EXIT
	"${@:2}" <input >output 2>errors &
	pid=$!
	exec {to}>input {from}<output
	read -r _ <&"$from" || fail "it did not start" "$(<errors)"
}

# finish OUTPUT [ERRORS]
finish() {
	exec {to}>&-
	expect_eq "$1" "$(cat <&"$from")"
	wait "$pid"
	expect_eq "${2-}" "$(<errors)"
}

# refused SETTING...
refused() {
	local setting

	for setting; do
		expect_status 1 kpoolctl set "$pool" "$setting"
		expect_match "creator" "$(<err)"
	done
}

libuv_keeps_its_promises() {
	kpoolctl run -- "$PROGRAMS/libuv"
}

glib_keeps_its_promises() {
	kpoolctl run -- "$PROGRAMS/glib"
}

libuvs_pool_grows_on_blocking_and_names_its_work() {
	serve program kpoolctl run core_size=2 -- "$PROGRAMS/program" libuv 12
	wait_until holds '.running == 12 and .completed == 1'
	holds ".engine == \"$engine\""
	[[ $engine != kernel ]] || expect_eq 12 "$(cat /sys/class/kpool/program@*/running)"
	kpoolctl show "$pool" >out
	has_line 'fs\.stat +1 .*'
	wait_until all_sleep_in slow_work 12
	finish '12 ran, 12 at once'
}

# all_sleep_in LABEL COUNT
all_sleep_in() {
	(($(kpoolctl show "$pool" | grep -Ec "^[0-9]+ +blocked .* $1( |\$)") == $2))
}

it_starts_with_the_given_settings_and_is_retuned_live() {
	serve web kpoolctl run --name web max_size=2 'Keep_Alive_ms= 3 s' -- \
		"$PROGRAMS/program" libuv 8
	wait_until holds '.running == 2 and .queued == 6 and .core_size == 2'
	expect_match 'keep_alive_ms 3(000|s) -> ' "$(kpoolctl set web keep_alive_ms=1s)"
	kpoolctl set web core_size=5 max_size=5
	wait_until all_sleep_in slow_work 5
	holds '.queued == 3'
}

no_operator_can_make_it_lose_work() {
	serve program kpoolctl run max_size=1 -- "$PROGRAMS/program" libuv 3
	refused queue_capacity=1 reject=discard queue_timeout_ms=1 run_timeout_ms=1 shed=1
	expect_status 1 kpoolctl shutdown "$pool"
	expect_status 1 kpoolctl shutdown --now "$pool"
	finish '3 ran, 1 at once'
}

libuvs_own_variable_fixes_the_size() {
	serve program env UV_THREADPOOL_SIZE=3 kpoolctl run max_size=9 -- "$PROGRAMS/program" libuv 8
	wait_until all_sleep_in slow_work 3
	holds '.max_size == 3 and .queued == 5'
	refused max_size=4 core_size=2
	finish '8 ran, 3 at once'
}

a_glib_programs_limit_holds_against_everyone() {
	serve program.slow_item kpoolctl run core_size=9 -- "$PROGRAMS/program" glib 8 2
	wait_until all_sleep_in slow_item 2
	holds '.max_size == 2 and .queued == 6'
	refused max_size=3 max_size=1 growth=queue_full queue_capacity=1
	expect_status 1 kpoolctl shutdown "$pool"
	finish '8 ran, 2 at once'
}

a_glib_pool_without_a_limit_is_the_operators_to_size() {
	serve program.slow_item kpoolctl run max_size=2 -- "$PROGRAMS/program" glib 8 -1
	wait_until holds '.running == 2 and .queued == 6'
	kpoolctl set "$pool" max_size=8
	wait_until all_sleep_in slow_item 8
	finish '8 ran, 8 at once'
}

a_glib_pool_works_in_the_child_of_a_fork() {
	expect_eq $'ready\n3 ran, 1 at once' "$(kpoolctl run -- "$PROGRAMS/program" daemon 3 1)"
}

the_environment_alone_is_enough() {
	serve unit env LD_PRELOAD="$KPOOL_BUILD/libkpool-preload.so" KPOOL_NAME=unit \
		KPOOL_SETTINGS=$' core_size=1\tmax_size=1\r' "$PROGRAMS/program" libuv 3
	holds '.max_size == 1'
	finish '3 ran, 1 at once'
}

a_mistake_in_the_environment_is_named_and_none_of_it_applies() {
	serve program env LD_PRELOAD="$KPOOL_BUILD/libkpool-preload.so" \
		KPOOL_SETTINGS=$'max_size=1 \e' "$PROGRAMS/program" libuv 1
	holds '.max_size == 256'
	finish '1 ran, 1 at once' 'kpool: ignoring all of KPOOL_SETTINGS: ?: it is not KEY=VALUE'
}

a_pool_that_cannot_be_published_still_works() {
	KPOOL_ENGINE=embedded KPOOL_SOCKET_DIR=absent \
		expect_status 0 kpoolctl run -- "$PROGRAMS/program" glib 2 1
	has_line '2 ran, 1 at once'
	has_line "kpool: operators cannot see 'program.slow_item': .*KPOOL_SOCKET_DIR.*" err
}

# mistake PATTERN ARGUMENT...
mistake() {
	expect_status 2 kpoolctl run "${@:2}"
	expect_match "^kpoolctl: $1" "$(<err)"
	[[ ! -e started ]]
}

mistakes_are_named_before_anything_starts() {
	mistake 'the command is missing'
	mistake 'the command is missing' max_size=2 --
	mistake "the command is missing; it comes after '--'" touch started
	mistake 'cannot set size=1: .*setting' size=1 -- touch started
	mistake 'cannot set max_size=many' max_size=many -- touch started
	mistake 'cannot set touch: it is not KEY=VALUE' touch -- touch started
	mistake 'cannot set queue_timeout_ms=1: it is locked' queue_timeout_ms=1 -- touch started
	mistake '.* given twice' max_size=1 MAX_SIZE=2 -- touch started
	mistake 'core_size 8 is above max_size 4' core_size=8 max_size=4 -- touch started
	mistake 'character 2 of the name' --name 'a b' -- touch started
	expect_status 127 kpoolctl run -- ./absent
	has_line "kpoolctl: cannot run './absent': No such file or directory" err
	touch plain
	expect_status 126 kpoolctl run -- ./plain
}

tap_run libuv_keeps_its_promises glib_keeps_its_promises \
	libuvs_pool_grows_on_blocking_and_names_its_work \
	it_starts_with_the_given_settings_and_is_retuned_live no_operator_can_make_it_lose_work \
	libuvs_own_variable_fixes_the_size a_glib_programs_limit_holds_against_everyone \
	a_glib_pool_without_a_limit_is_the_operators_to_size \
	a_glib_pool_works_in_the_child_of_a_fork the_environment_alone_is_enough \
	a_mistake_in_the_environment_is_named_and_none_of_it_applies \
	a_pool_that_cannot_be_published_still_works mistakes_are_named_before_anything_starts
