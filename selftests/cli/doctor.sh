#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl doctor names each cause, and the command that it prints cures it. See incidents.sh too.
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

long_tasks_with_nothing_behind_them_get_silence() {
	stuck 2
	is_silent
}

tasks_that_never_end_get_no_more_workers() {
	stuck 4
	finds 'stuck, or slower than that'
	has_line '  No setting can cure this.*'
}

# Nobody ran doctor before the change, so only the pool's events can tell.
a_harmful_change_by_hand_is_found_and_undone() {
	incident t-db thrash 40 50
	wait_until holds '.completed > 20'
	kpoolctl set t-db core_size=8 max_size=8
	wait_until finds 'made it worse'
	expect_status 1 kpoolctl doctor --json t-db
	expect_eq "[\"$pool\",\"go_back\",\"kpoolctl set $pool core_size=2 max_size=2\"]" \
		"$(jq -c '.findings[] | [.pool, .cause, .cure]' out)"
	jq -r '.findings[0] | .cure, .undo' out | bash -e
	holds '.core_size == 8 and .max_size == 8'
	jq -r '.findings[0].options[0].command' out | bash -e
	holds '.growth == "adaptive"'
}

a_label_that_is_crowded_out_is_offered_fairness() {
	incident t-web mixed 2000 0 queue_capacity=unbounded
	wait_until offers_fairness
	has_line "$pool: 'job' crowds out 'ping'.*"
}

a_strand_gets_no_more_workers() {
	incident t-log strand 20 20 core_size=4 max_size=8
	wait_until finds 'for their strand'
	has_line '  No setting can cure this.*'
}

offers_fairness() {
	kpoolctl doctor --for 500ms t-web >out && grep -qx "    kpoolctl set $pool fair=1" out
}

the_maximum_behind_a_long_queue() {
	launch "$KPOOL_BUILD/examples/incidents" --hold long-queue
	wait_until finds 'max_size 16 is unreachable behind this queue'
	take_the_cure
	wait_until holds '.completed == 14'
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
	busy -m 3 -e 25 queue_capacity=8
	wait_until finds 'too small'
	has_line "$pool: Its creator keeps max_size within 1\.\.3\."
	take_the_cure
	wait_until holds '.active == 3'

	stuck 12 -k max_size=8
	wait_until finds 'unreachable'
	has_line "$pool: Its creator has locked growth\."
	has_line '  No setting can cure this.*'
}

tap_run long_tasks_with_nothing_behind_them_get_silence tasks_that_never_end_get_no_more_workers \
	a_harmful_change_by_hand_is_found_and_undone a_label_that_is_crowded_out_is_offered_fairness \
	the_maximum_behind_a_long_queue bursts_get_a_longer_queue a_long_task_is_named_and_interrupted \
	a_cure_stays_within_bounds_and_locks a_strand_gets_no_more_workers
