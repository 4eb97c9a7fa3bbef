#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl metrics: the figures, on whichever engine there is.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/subject.sh
. "$(dirname "$0")/../lib/subject.sh"

# value METRIC [TAGS]: of $pool, in the file "out".
value() {
	grep -F "kpool_$1{pool=\"$pool\",name=\"${pool%@*}\"${2:+,$2}} " out | sed 's/.* //'
}

the_figures_are_the_pools() {
	local engine=embedded

	[[ ! -w /dev/kpool ]] || engine=kernel
	subject -l job -l job -s 5 t-web core_size=2 queue_capacity=unbounded
	expect_status 0 kpoolctl metrics
	expect_eq 1 "$(value info "engine=\"$engine\",pid=\"$pid\",uid=\"$EUID\"")"
	expect_eq '1 1 0' "$(value up) $(value state 'state="RUNNING"') $(value state 'state="STOP"')"
	expect_eq '2 +Inf' "$(value max_workers) $(value queue_capacity)"
	expect_eq 5 $(($(value queued_tasks) + $(value starting_tasks) + $(value running_tasks)))
	expect_eq 7 "$(value tasks_accepted_total)"
	expect_eq 2 "$(value tasks_ended_total 'outcome="completed"')"
	expect_eq 2 "$(value task_errors_total 'label="job"')"

	# Each ran for 5 ms or more.
	expect_eq 0 "$(value task_run_seconds_bucket 'label="job",le="0.004194304"')"
	expect_eq 2 "$(value task_run_seconds_bucket 'label="job",le="274.877906944"')"
	expect_eq 2 "$(value task_run_seconds_count 'label="job"')"
	value task_run_seconds_sum 'label="job"' | awk '{ exit !($1 >= 0.01 && $1 < 275) }'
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
	expect_eq "kpool_up{pool=\"$pool\",name=\"t-stopped\"} 0" "$(grep t-stopped out)"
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

tap_run the_figures_are_the_pools any_label_stays_text_and_distinct \
	a_stopped_program_is_down_and_a_dead_one_absent more_pools_than_descriptors
