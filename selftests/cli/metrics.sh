#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl metrics: the figures, on whichever engine there is.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/subject.sh
. "$(dirname "$0")/../lib/subject.sh"

# value METRIC [TAGS]: of $pool, in the file "out".
value() {
	grep -F "kpool_$1{pool=\"${pool%@*}\",name=\"${pool%@*}\"${2:+,$2}} " out | sed 's/.* //'
}

the_figures_are_the_pools() {
	local engine=embedded

	[[ ! -w /dev/kpool ]] || engine=kernel
	subject -l job -l job -s 5 t-web core_size=2 queue_capacity=unbounded
	expect_status 0 kpoolctl metrics
	expect_eq 1 "$(value info "engine=\"$engine\",uid=\"$EUID\"")"
	expect_eq "$pid" "$(value pid)"
	expect_eq '1 1 0' "$(value up) $(value state 'state="RUNNING"') $(value state 'state="STOP"')"
	expect_eq '2 +Inf' "$(value max_workers) $(value queue_capacity)"
	expect_eq 5 $(($(value queued_tasks) + $(value starting_tasks) + $(value running_tasks)))
	expect_eq 7 "$(value tasks_accepted_total)"
	expect_eq 2 "$(value tasks_ended_total 'outcome="completed"')"
	expect_eq 2 "$(value task_errors_total 'label="job"')"
	expect_eq 2 "$(value task_runs_total 'label="job"')"
	expect_eq '2 1' "$(value worker_limit) $(value limit_reason 'reason="max_size"')"

	# Each ran for 5 ms or more.
	expect_eq 0 "$(value task_run_seconds_bucket 'le="0.004194304"')"
	expect_eq 2 "$(value task_run_seconds_bucket 'le="1099.511627776"')"
	expect_eq 2 "$(value task_run_seconds_count)"
	value task_run_seconds_sum | awk '{ exit !($1 >= 0.01 && $1 < 275) }'
	expect_eq "$(value task_run_seconds_sum)" "$(value task_ran_seconds_total 'label="job"')"
}

pools_and_labels_are_given_on_request() {
	subject -l job t-db
	subject -l job t-mail
	subject -l job t-web
	expect_status 0 kpoolctl metrics --per-label=t-web 't-[dw]*'
	expect_eq 'kpool_task_run_seconds_count{pool="t-db",name="t-db"} 1
kpool_task_run_seconds_count{pool="t-web",name="t-web",label="job"} 1' "$(grep run_seconds_count out)"
}

# What the bounds promise for any quantile, and the budget that they have to fit into.
bounds_are_a_quarter_apart_and_a_pool_has_under_500_series() {
	# shellcheck disable=SC2046 # several words
	subject $(printf -- '-l job%d ' {1..50}) t-web
	kpoolctl metrics t-web | grep -v '^#' >out
	(($(wc -l <out) < 500))
	sed -n 's/^kpool_task_run_seconds_bucket.*le="\([0-9][^"]*\)".*/\1/p' out | awk '
		NR == 1 && $1 > 2e-6 || NR > 1 && $1 > last * 1.2500001 { exit 1 }
		{ last = $1 }
		END { if (last < 1000) exit 1 }'
}

# Prints each series of t-web with the process that it is of.
slots() {
	kpoolctl metrics t-web | sed -n 's/^kpool_pid{pool="\([^"]*\)".* /\1=/p' | sort | xargs
}

pools_that_share_a_name_keep_their_series() {
	local first second

	subject t-web
	first=$pid
	subject t-web
	second=$pid
	expect_eq "t-web#2=$second t-web=$first" "$(slots)"
	end "$first"
	wait_until has_slots "t-web#2=$second"
	subject t-web
	expect_eq "t-web#2=$second t-web=$pid" "$(slots)"
}

has_slots() {
	[[ $(slots) == "$1" ]]
}

any_label_stays_text_and_distinct() {
	local label

	subject -l $'a"b\nc\\' -l $'\e[2J' -l $'\xff' -l $'\xfe' -l '\xff' -l 'größe' \
		-l $'\xc2\x9b' -l $'\xed\xa0\x80' -l $'\xf4\x90\x80\x80' t-web
	expect_status 0 kpoolctl metrics
	for label in $'a\\"b\\nc\\\\' '\\x1b[2J' '\\xff' '\\xfe' '\\x5cxff' 'größe' '\\xc2\\x9b' \
		'\\xed\\xa0\\x80' '\\xf4\\x90\\x80\\x80'; do
		expect_eq "$label 1" "$label $(value task_errors_total "label=\"$label\"")"
	done
}

a_stopped_program_is_down_and_a_dead_one_absent() {
	subject t-well
	local well=$pool
	KPOOL_ENGINE=embedded subject t-stopped

	freeze "$pid"
	expect_status 0 kpoolctl metrics
	expect_eq "kpool_up{pool=\"t-stopped\",name=\"t-stopped\"} 0" "$(grep t-stopped out)"
	expect_match "'$pool' is down: its program is not answering" "$(<err)"
	expect_eq 1 "$(pool=$well value up)"

	kill -KILL "$pid"
	wait "$pid" || true
	expect_status 0 kpoolctl metrics
	expect_eq '' "$(value up)"
}

more_pools_than_descriptors() {
	subject -n 40 t-many
	ulimit -Sn 24
	expect_status 0 kpoolctl metrics
	expect_eq 40 "$(grep -c '^kpool_up.*"t-many"} 1$' out)"
}

tap_run the_figures_are_the_pools pools_and_labels_are_given_on_request \
	bounds_are_a_quarter_apart_and_a_pool_has_under_500_series \
	pools_that_share_a_name_keep_their_series any_label_stays_text_and_distinct \
	a_stopped_program_is_down_and_a_dead_one_absent more_pools_than_descriptors
