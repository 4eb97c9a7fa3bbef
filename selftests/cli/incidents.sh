#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# An operator types every cure that doctor prints, until it has no more. The incidents mostly sleep,
# so they are played side by side, once, and the cases then read the transcript.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/operator.sh
. "$(dirname "$0")/../lib/operator.sh"

readonly MOST_ROUNDS=20

start_incidents() {
	incident i-healthy sleep 0 5
	incident i-small sleep 40 60
	incident i-unreachable sleep 40 40 max_size=16 queue_capacity=4096
	incident i-thrashing thrash 40 50
	incident i-plateau plateau 40 50
	incident i-deadlocked deadlock 10 0
	incident i-draining sleep 20000 0 queue_capacity=unbounded
	incident i-blocked sleep 4 40 queue_capacity=2 reject=block
	incident i-expiring sleep 10 40 queue_timeout_ms=300
}

# Prints each pool's name and the tasks that it completes in 100 seconds, measured over two.
measure() {
	{ kpoolctl list --json 'i-*'; sleep 2; kpoolctl list --json 'i-*'; } | jq -rs '
		[.[].pools[]] | group_by(.name)[] | (.[0].name | sub("@.*"; "")) + " " +
		((.[1].completed - .[0].completed) * 1e11 / (.[1].uptime_ns - .[0].uptime_ns) |
		 floor | tostring)'
}

# Doctor's words go to "transcript", each line after its pool's name.
consult() {
	kpoolctl doctor 'i-*' >out 2>err || (($? == 1)) || fail "$(<err)"
	expect_eq '' "$(<err)"
	awk '/^i-/ { pool = $1; sub(/@.*/, "", pool) } { print pool, $0 }' out | tee last >>transcript
	sed -n 's/^  cure: //p' out | bash -e || fail 'a cure failed' "$(<out)"
	grep -Eq '^  cure: |too early' out
}

# A moment of the machine's own may spoil a measurement, so each pool needs only one that is good.
caught_up() {
	measure | awk '
		NR == FNR { goal[$1] = $2; next }
		$2 >= goal[$1] { delete goal[$1] }
		END { for (name in goal) print name, goal[name] }' goals - >left
	mv left goals
	[[ ! -s goals ]]
}

the_cures_come_to_an_end_and_lose_no_throughput() {
	local round computing

	start_incidents
	measure >before
	incident i-stopped sleep 40 60 core_size=16 max_size=16
	stop_program
	launch nice -n 19 taskset -c "$(taskset -cp $$ | sed 's/.*[ ,-]//')" \
		"$KPOOL_BUILD/selftests/subject/incident" i-computing compute 40 100 core_size=1 max_size=1
	computing=$pid

	consult
	kill "$computing"
	for ((round = 1; round < MOST_ROUNDS; round++)); do
		consult || break
	done
	cat transcript before
	cp transcript last "$record"
	((round < MOST_ROUNDS))

	# Those that a setting can cure do a third more. The others get some slack for the measuring.
	awk '{ print $1, $2 * ($1 ~ /small|unreachable|blocked|expiring/ ? 1.33 : 0.85) }' before >goals
	(wait_until caught_up) || fail "below these goals:" "$(<goals)"
}

# said POOL PATTERN [FILE]
said() {
	grep -Eq "^$1 .*$2" "$record/${3:-transcript}" ||
		fail "not said of $1: $2" "$(grep "^$1 " "$record/transcript")"
}

never_said() {
	if grep -E "^$1 .*$2" "$record/transcript"; then
		fail "said of $1: $2"
	fi
}

a_healthy_pool_gets_silence() {
	said i-small .
	never_said i-healthy ''
}

a_pool_that_is_too_small_grows() {
	said i-small 'The pool is too small'
	said i-small 'Workers are blocked, not busy'
	said i-small '  undo: kpoolctl set i-small@[^ ]+ core_size=2 max_size=2$'
}

an_unreachable_maximum_is_reached() {
	said i-unreachable 'max_size 16 is unreachable behind this queue'
}

a_back_end_that_thrashes_gets_its_old_size_back() {
	said i-thrashing 'made it worse.* go back'
	said i-thrashing 'slows down with concurrency'
	said i-thrashing 'More workers do not help' last
	said i-thrashing ' growth=adaptive$' last
	said i-thrashing ' shed=1$' last
}

so_does_one_that_is_at_its_limit() {
	said i-plateau 'go back'
	said i-plateau 'No setting can cure this' last
}

a_deadlock_is_not_taken_for_a_small_pool() {
	said i-deadlocked '2 tasks are stuck' last
	never_said i-deadlocked '(too small|cure: )'
}

a_queue_that_drains_is_left_alone() {
	said i-draining 'The backlog is draining'
	never_said i-draining 'cure: '
}

a_blocked_producer_is_noticed() {
	said i-blocked 'Submitters are blocked, waiting for room'
}

tasks_that_expire_are_noticed() {
	said i-expiring '% of its tasks expire'
}

a_stopped_program_is_only_continued() {
	said i-stopped 'not answering, because it is stopped'
	said i-stopped 'cure: kill -CONT'
	never_said i-stopped 'cure: kpoolctl'
}

tasks_that_compute_get_no_more_workers() {
	said i-computing 'Its tasks compute'
	never_said i-computing 'cure: '
}

record=$(mktemp -d --tmpdir kpool-incidents.XXXXXX)
trap 'rm -rf "$record"' EXIT
tap_run the_cures_come_to_an_end_and_lose_no_throughput a_healthy_pool_gets_silence \
	a_pool_that_is_too_small_grows an_unreachable_maximum_is_reached \
	a_back_end_that_thrashes_gets_its_old_size_back so_does_one_that_is_at_its_limit \
	a_deadlock_is_not_taken_for_a_small_pool a_queue_that_drains_is_left_alone \
	a_blocked_producer_is_noticed tasks_that_expire_are_noticed a_stopped_program_is_only_continued \
	tasks_that_compute_get_no_more_workers
