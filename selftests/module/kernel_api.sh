#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Runs the cases of selftests/kmod/, and shows what a failed one logged.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

readonly CASE=/sys/module/kpool_test/parameters/case

in_kernel() {
	echo "$1" >"$CASE" || fail "$(dmesg | grep kpool_test: | tail)"
}

insmod "${KPOOL_MODULES:?run this under tools/vm}/selftests/kmod/kpool_test.ko" || exit
trap 'rmmod kpool_test' EXIT
mapfile -t cases <"$CASE"
for name in "${cases[@]}"; do
	eval "$name() { in_kernel $name; }"
done
tap_run "${cases[@]}"
