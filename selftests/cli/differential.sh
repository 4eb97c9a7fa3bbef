#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpool does, step for step, what the JDK's ThreadPoolExecutor did. See docs/java.md.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

replay=$KPOOL_BUILD/selftests/differential/replay
trace=$KPOOL_BUILD/selftests/differential/java.trace
export KPOOL_ENGINE=embedded
scenarios=400
# The module is mostly tested under emulation, where a step takes many times as long.
[[ ! -w /dev/kpool ]] || KPOOL_ENGINE=kernel scenarios=100

choose_steps() {
	sed "/^# seed $((scenarios + 1))\$/Q" "$trace" >steps
}

agrees_with_java_after_every_step() {
	choose_steps
	expect_status 0 "$replay" <steps
	expect_eq "$(grep -c ' -> ' steps) steps agree on the $KPOOL_ENGINE engine" "$(<out)"
}

the_scenarios_reach_every_outcome() {
	local pattern

	choose_steps
	for pattern in '^create . . '{0,1,3,-1}' ' \
		'^execute .* -> '{ok,full,shut-down} '^remove .* -> '{ok,absent} \
		^{core,max,keep-alive,core-timeout}' .* -> '{ok,invalid} '^resize ' \
		'^prestart -> '{0,2} '^shutdown-now -> unrun:[0-9]+:' '^shutdown .* queued=2' \
		'C\]' 'D\]' 'Dw+\]' 'i.*\] STOP' 'I.*\] TERMINATED' \
		'RUNNING .* size=0 largest=[1-9]' 'max=1 size=2'; do
		grep -qE "$pattern" steps || fail "no step matches: $pattern"
	done
}

# Growing before queueing is the admission order that most people expect, and not Java's.
catches_a_wrong_admission_order() {
	expect_status 1 "$replay" --eager <"$trace"
	expect_match $'^mismatch at line [0-9]+: .*\n  java: .*w.*\n  kpool: ' "$(<out)"
}

refuses_a_trace_that_is_cut_short() {
	expect_status 2 "$replay" < <(head -n 3 "$trace")
	expect_match 'does not end with a terminated pool' "$(<err)"
}

tap_run agrees_with_java_after_every_step the_scenarios_reach_every_outcome \
	catches_a_wrong_admission_order refuses_a_trace_that_is_cut_short
