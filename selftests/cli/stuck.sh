#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Finding a stuck task, and interrupting it.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/operator.sh
. "$(dirname "$0")/../lib/operator.sh"

doctor_says() {
	kpoolctl doctor --for 200ms "$pool" >out || true
	grep -Eq "$1" out
}

two_tasks_that_deadlock_are_found_among_others_that_run() {
	incident t-bank deadlock 2 5 core_size=4 max_size=4
	wait_until doctor_says '2 tasks are stuck, in a deadlock'
	has_line "$pool: A task labelled 'job' .* in debit_account, and waits for a mutex that thread .*"
	has_line "$pool: A task labelled 'job' .* in write_journal, and waits for a mutex that thread .*"
	has_line '  No setting can cure this.*'

	sed -n 's/^  look: //p' out | bash -e >stacks
	# clang leaves out the index by which elfutils finds a line.
	has_line '    debit_account( at .*incident\.c:[0-9]+)?' stacks
	has_line '    write_journal( at .*incident\.c:[0-9]+)?' stacks
	# Being looked at has neither stopped the program nor changed its waits.
	doctor_says 'in a deadlock'
}

equal_stacks_are_printed_once() {
	incident t-hung hang 3 0 core_size=3 max_size=3
	wait_until are_grouped
	expect_eq 3 "$(grep -Ec "^  thread [0-9]+: 'job', busy for " out)"
	expect_eq 1 "$(grep -c '^    kpool_sleep' out)"
}

are_grouped() {
	kpoolctl stack t-hung >out && grep -qx '3 workers:' out
}

a_stuck_task_is_marked_everywhere() {
	incident t-hung hang 1 0 alert_stuck_ms=50
	wait_until holds '.alerts == ["stuck"] and .longest_run_ns >= 50e6 and
		(.workers[0] | .stuck and .function == "hang" and .state == "blocked")'
	expect_status 0 kpoolctl list
	has_line "$pool .* stuck +[0-9.]+[a-z]+ .*"
	expect_status 0 kpoolctl show t-hung
	has_line '[0-9]+ +stuck +[0-9.]+[a-z]+ +hang +[^ ]+ +job'
	expect_status 0 kpoolctl metrics t-hung
	has_line 'kpool_alert\{pool="t-hung",name="t-hung",kind="stuck"\} 1'
	has_line 'kpool_longest_run_seconds\{.*\} [0-9]+\.[0-9]*[1-9][0-9]*'
}

one_task_is_interrupted_and_the_other_goes_on() {
	local tid run

	incident t-hung hang 3 0
	wait_until holds '.running == 2'
	read -r tid run < <(kpoolctl show --json t-hung | jq -r '.pools[0].workers[0] | "\(.tid) \(.run)"')
	expect_status 0 kpoolctl interrupt t-hung "$tid"
	has_line "$pool: interrupted 'job' on thread $tid, after .*"
	wait_until holds '.completed == 1 and .running == 2'

	expect_status 1 kpoolctl interrupt t-hung "$tid:$run" 1
	has_line ".* thread $tid .*: that task has ended" err
	has_line ".* thread 1 .*: it is not one of the pool's workers.*" err
	holds '.completed == 1'

	expect_status 1 kpoolctl doctor --for 200ms --long 100ms t-hung
	has_line '  cure: kpoolctl interrupt t-hung@[^ ]+( [0-9]+:[0-9]+){2}'
	sed -n 's/^  cure: //p' out | bash -e
	wait_until holds '.completed == 3'
}

an_interrupt_needs_the_creators_consent() {
	stuck 1
	expect_status 1 kpoolctl interrupt busy "$(kpoolctl show --json busy | jq '.pools[0].workers[0].tid')"
	has_line ".*creator has not allowed that.*" err
	holds '.running == 1'
}

tap_run two_tasks_that_deadlock_are_found_among_others_that_run equal_stacks_are_printed_once \
	a_stuck_task_is_marked_everywhere one_task_is_interrupted_and_the_other_goes_on \
	an_interrupt_needs_the_creators_consent
