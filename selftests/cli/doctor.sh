#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl doctor names each cause, and the command that it prints cures it.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/operator.sh
. "$(dirname "$0")/../lib/operator.sh"

# finds PHRASE [OPTION...]: whether doctor says that of $pool.
finds() {
	local status=0

	kpoolctl doctor --for 500ms "${@:2}" "$pool" >out || status=$?
	cat out
	((status == 1)) && grep -Eq "^$pool: .*$1" out
}

is_silent() {
	kpoolctl doctor --for 500ms "$pool" >out && [[ ! -s out ]]
}

take_the_cure() {
	local cure

	read -ra cure < <(sed -n 's/^  cure: //p' out)
	"${cure[@]}"
}

a_healthy_pool_gets_silence() {
	busy -r 1 queue_capacity=unbounded core_size=4 max_size=4
	wait_until holds '.completed > 4'
	is_silent
	stuck 2
	is_silent
}

the_pool_that_is_too_small() {
	launch "$KPOOL_BUILD/examples/incidents" --hold too-small
	wait_until finds 'too small.* rejected'
	has_line "$pool: Workers are blocked, not busy.*'backend'.*"
	take_the_cure
	wait_until holds '.accepted == 16 and .active >= 12'
}

the_maximum_behind_a_long_queue() {
	launch "$KPOOL_BUILD/examples/incidents" --hold long-queue
	wait_until finds 'max_size 16 is unreachable behind this queue'
	has_line "$pool: Workers are blocked, not busy.*"
	take_the_cure
	wait_until holds '.completed == 14'
	is_silent
}

# 20 tasks a second of 200 ms each keep 4 workers busy.
the_size_follows_from_rate_and_run_time() {
	busy queue_capacity=unbounded
	wait_until finds 'arrive each second and run for .* calls for [0-9]+ workers; it has 2'
	take_the_cure
	holds '.core_size > 4'
	wait_until holds '.queued == 0'
}

bursts_get_a_longer_queue() {
	busy -e 400 -b 30 -r 1 queue_capacity=2
	wait_until finds 'Rejections come in bursts'
	take_the_cure
	holds '.queue_capacity > 2 and .max_size == 2'
	wait_until is_silent
}

a_long_task_is_named_and_interrupted() {
	stuck 1 -l "$NASTY"
	wait_until finds "A task labelled 'a\"b.x0a.*' has run for" --long 200ms
	is_plain_ascii out
	take_the_cure
	wait_until holds '.overran == 1 and .active == 0'
}

a_cure_stays_within_bounds_and_locks() {
	stuck 12 -m 5
	wait_until finds 'blocked, not busy'
	has_line '  Its creator keeps max_size within 1\.\.5\.'
	take_the_cure
	wait_until holds '.active == 5'

	stuck 12 -k max_size=8
	wait_until finds 'unreachable'
	has_line '  Its creator has locked growth\.'
	has_line '  No setting can cure this.*'
}

a_stopped_program_is_continued() {
	KPOOL_ENGINE=embedded busy -b 0
	stop_program
	finds 'not answering, because it is stopped'
	take_the_cure
	is_silent
}

tap_run a_healthy_pool_gets_silence the_pool_that_is_too_small the_maximum_behind_a_long_queue \
	the_size_follows_from_rate_and_run_time bursts_get_a_longer_queue \
	a_long_task_is_named_and_interrupted a_cure_stays_within_bounds_and_locks \
	a_stopped_program_is_continued
