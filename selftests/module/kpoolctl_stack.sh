#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl show, doctor and stack, on a module's tasks.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/operator.sh
. "$(dirname "$0")/../lib/operator.sh"

stuck_kthreads_are_named_and_traced() {
	insmod "${KPOOL_MODULES:?run this under tools/vm}/kmod/examples/kpool_ticker.ko" \
		period_us=200000 work_us=4000000000
	trap 'rmmod kpool_ticker' EXIT
	pool=ticker
	kpoolctl set ticker alert_stuck_ms=1
	wait_until holds '.alerts[-1] == "stuck" and any(.workers[]; .stuck and .state == "blocked")'

	expect_status 0 kpoolctl show ticker
	has_line '[0-9]+ +stuck +[0-9.]+[a-z]+ +handle_events \[kpool_ticker\] .*'
	expect_status 1 kpoolctl doctor --for 100ms ticker
	has_line 'ticker: .* stuck\.'
	expect_status 0 kpoolctl stack ticker
	has_line '1 worker:'
	expect_eq 1 "$(grep -c '^    kpool_sleep \[kpool\]$' out)"
}

tap_run stuck_kthreads_are_named_and_traced
