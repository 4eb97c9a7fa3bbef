#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# A program under ThreadSanitizer, with the shared library as it is installed: uninstrumented.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

correct_uses_get_no_report() {
	local use uses

	uses=$("$racer" | grep -v ^race)
	for use in $uses; do
		expect_status 0 "$racer" "$use"
	done
}

real_races_are_still_reported() {
	local use uses

	uses=$("$racer" | grep ^race)
	for use in $uses; do
		expect_status 66 "$racer" "$use"
		expect_match "data race.*global 'shared'" "$(<err)"
	done
}

racer=$(mktemp --tmpdir kpool-racer.XXXXXX)
trap 'rm -f "$racer"' EXIT
export TSAN_OPTIONS=atexit_sleep_ms=0
cc -g -fsanitize=thread -I"$KPOOL_TOP/ulib/include" -o "$racer" "$KPOOL_TOP/selftests/racer/racer.c" \
	-L"$KPOOL_BUILD" -Wl,-rpath,"$KPOOL_BUILD" -lkpool || exit

tap_run correct_uses_get_no_report real_races_are_still_reported
