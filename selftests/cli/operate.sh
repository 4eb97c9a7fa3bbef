#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl list, show, set, reset, shutdown and watch, on pools of a running program.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/operator.sh
. "$(dirname "$0")/../lib/operator.sh"

list_and_show_describe_a_saturated_pool() {
	stuck 7 -m 8 queue_capacity=4
	expect_status 0 kpoolctl list
	has_line "$pool +RUNNING +$engine +busy\[$pid\] +2/2 +4/4 +[0-9.]+[a-z]+ +0 +1 +fill.* [/-].*"
	expect_status 1 kpoolctl show "b*${pool: -1}"
	expect_status 0 kpoolctl show "b*@*${pool: -1}"
	has_line 'rejected +1'
	has_line 'limit +2: max_size allows no more'
	has_line 'max_size +2 +2 +1\.\.8'
	has_line 'reject +abort +abort +locked'
	has_line '[0-9]+ +(blocked|running) +[0-9.]+[a-z]+ +(query|failing_upload) +[^ ]+ +query'
	holds ".pid == $pid and .load == 1 and .fill == 1 and .oldest_wait_ns > 0 and
		.alerts[0] == \"fill\" and .creator.max_size.most == 8 and .creator.reject.locked and
		[.workers[].label] == [\"query\", \"query\"] and
		(.cgroup // \"\") == \"$(sed -n 's/^0:://p' /proc/self/cgroup)\""
}

list_sorts() {
	stuck 3 -n s-b
	stuck 9 -n s-c
	stuck 1 -n s-a
	expect_eq 's-a s-b s-c' "$(kpoolctl list 's-*' | grep -o '^s-.' | xargs)"
	expect_eq 's-c s-b s-a' "$(kpoolctl list --sort queue 's-*' | grep -o '^s-.' | xargs)"
	expect_eq 's-b s-c s-a' "$(kpoolctl list --sort longest 's-*' | grep -o '^s-.' | xargs)"
}

labels_have_counts_errors_and_percentiles() {
	busy -e "$HOUR" -r 20 -b 10
	wait_until holds '.completed == 10'
	holds '[.labels[] | [.name, .count, .errors]] == [["query", 8, 0], ["upload", 2, 2]] and
		.labels[0].run_ns.p50 > 18e6 and .labels[1].wait_ns.p999 > 70e6'
	expect_status 0 kpoolctl show busy
	has_line 'upload +2 +2( +[0-9.]+[a-z]+){8}'
}

names_and_labels_stay_text() {
	ln -s "$KPOOL_BUILD/examples/busy" "$NASTY"
	launch "./$NASTY" -r 1 -l "$NASTY"
	wait_until holds '.completed > 0'
	export LC_ALL=C.UTF-8
	{ kpoolctl list && kpoolctl show busy; } >tables
	kpoolctl show --json busy >json
	export LC_ALL=C
	is_plain_ascii tables
	is_plain_ascii json
	has_line 'a"b\\x0a\\x1b\[2J\\xff\\ +[0-9].*' tables
	expect_eq "a\"b\\x0a\\x1b[2J\\xff\\" "$(jq -r '.pools[0].process' json)"

	busy -r 1 -l $'é"\n\e'
	wait_until holds '.labels[0].name == "é\"\n\u001b"'
}

set_obeys_the_creator_and_reset_undoes_it() {
	local free

	busy -b 0
	free=$pool
	busy -b 0 -m 8 -n busy2
	expect_status 1 kpoolctl set 'busy*' max_size=9 queue_capacity=5
	expect_eq "$free: max_size 2 -> 9"$'\n'"$free: queue_capacity 64 -> 5" "$(<out)"
	has_line "kpoolctl: cannot retune '$pool': max_size 9 is above the 8 that .* allows" err
	holds '.queue_capacity == 64'
	expect_status 1 kpoolctl set busy2 reject=discard
	has_line ".*creator has locked reject" err
	expect_status 0 kpoolctl reset 'busy*'
	expect_eq "$free: max_size 9 -> 2"$'\n'"$free: queue_capacity 5 -> 64" "$(<out)"
	pool=$free holds '.max_size == 2 and .queue_capacity == 64'
}

shutdown_works_unless_the_creator_forbids_it() {
	stuck 3
	expect_eq "$pool: RUNNING -> SHUTDOWN" "$(kpoolctl shutdown busy)"
	expect_status 0 kpoolctl shutdown --now busy
	wait_until holds '.state == "TERMINATED" and .cancelled == 1'
	busy -b 0 -s -n kept
	expect_status 1 kpoolctl shutdown kept
	has_line ".*'$pool': its creator forbids a stop from outside" err
	holds '.state == "RUNNING"'
}

# With few descriptors kpoolctl asks one pool at a time: at 2 s each, these would take 2 minutes.
a_stopped_program_is_waited_for_once() {
	busy -b 0 -n awake
	KPOOL_ENGINE=embedded busy -b 0 -i 59
	stop_program
	expect_status 0 timeout 60 prlimit --nofile=12 kpoolctl list
	expect_eq 60 "$(grep -c ' not answering ' out)"
	has_line 'awake@[^ ]+ +RUNNING .*'
	expect_status 1 kpoolctl set busy max_size=9
	has_line ".*'$pool': its program is not answering.*" err
	kill -CONT "$pid"
	holds '.max_size == 2'
}

# The module keeps its last figures; a socket has none.
a_stopped_program_is_marked_on_either_engine() {
	local state='not answering'

	[[ $engine == embedded ]] || state='stale +kernel .* 2/2'
	stuck 3
	stop_program
	expect_status 0 kpoolctl list busy
	has_line "$pool +$state .*"
	expect_status 0 kpoolctl metrics busy
	has_line 'kpool_up\{pool="busy",name="busy"\} 0'
	if [[ $engine == kernel ]]; then
		has_line 'kpool_queued_tasks\{.*\} 1'
		expect_status 0 kpoolctl show busy
		has_line 'stale +its program is not answering; these figures are .* old'
	fi
}

pools_may_outnumber_descriptors() {
	busy -b 0 -i 40
	expect_status 0 prlimit --nofile=16 kpoolctl list --json idle
	expect_eq 40 "$(jq '[.pools[] | select(.state == "RUNNING")] | length' out)"
	expect_status 0 prlimit --nofile=16 kpoolctl set 'idle*' max_size=3
	expect_eq 40 "$(wc -l <out)"
}

# Starts kpoolctl list as $lister, and succeeds if it sees it wait for two answers.
catch_list_waiting() {
	kpoolctl list >out 2>err &
	lister=$!
	until [[ $(find "/proc/$lister/fd" -lname 'socket:*' | wc -l) == 2 ]]; do
		kill -0 "$lister" || return
	done
}

a_pool_that_vanishes_is_no_error() {
	KPOOL_ENGINE=embedded busy -b 0 -i 1
	stop_program
	wait_until catch_list_waiting
	kill -KILL "$pid"
	wait "$lister"
	wait "$pid" || true
	expect_eq '' "$(<err)"
	expect_status 0 kpoolctl list --json 'busy*'
	expect_eq '[]' "$(jq -c .pools out)"
	[[ ! -e kpool.$pool ]]
}

another_users_socket_is_out_of_reach() {
	KPOOL_ENGINE=embedded busy -b 0
	prepare_ordinary_user
	((EUID == 0)) || chmod 0 "kpool.$pool"
	expect_status 0 "${ordinary[@]}" ./kpoolctl list --json 'busy*'
	expect_eq '[]' "$(jq -c .pools out)"
	expect_status 1 "${ordinary[@]}" ./kpoolctl set "$pool" max_size=9
	chmod 600 "kpool.$pool"
	holds '.max_size == 2'
}

watch_follows_pools_old_and_new() {
	local old

	stuck 7 queue_capacity=4 alert_calm_ms=10
	old=$pool
	kpoolctl watch 'busy*' >text &
	kpoolctl watch --json 'busy*' >json &
	wait_until grep -q "$old: recovered after 1 rejection" text
	has_line "[0-9-]+T[0-9:.+-]+ $old: queue fill is 100% .*4 of 4 queued" text

	busy -b 0 -i 1 -n busy2
	kpoolctl set 'idle*' max_size=4
	kpoolctl set busy2 max_size=3
	wait_until grep -q "$pool: max_size changed from 2 to 3 by kpoolctl" text
	wait_until grep -q '"setting"' json
	kill "$pid"
	wait_until grep -q '"gone"' json
	expect_eq "[\"$pool\",\"max_size\",2,3,\"kpoolctl\"]" \
		"$(jq -c 'select(.kind == "setting") | [.pool, .key, .old, .new, .by.command]' json)"
	expect_eq 1 "$(grep -c "$old: queue fill" text)"
}

tap_run list_and_show_describe_a_saturated_pool list_sorts \
	labels_have_counts_errors_and_percentiles \
	names_and_labels_stay_text set_obeys_the_creator_and_reset_undoes_it \
	shutdown_works_unless_the_creator_forbids_it a_stopped_program_is_waited_for_once \
	a_stopped_program_is_marked_on_either_engine \
	pools_may_outnumber_descriptors a_pool_that_vanishes_is_no_error \
	another_users_socket_is_out_of_reach watch_follows_pools_old_and_new
