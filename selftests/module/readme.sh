#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The README's lines for the VM work there as they are written.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/lib/samples.sh
. "$KPOOL_TOP/selftests/lib/samples.sh"

: "${KPOOL_MODULES:?run this under tools/vm}"

they_load_the_module_resize_a_pool_and_hash_on_kthreads() {
	trap 'wait_until rmmod kpool; insmod "$KPOOL_MODULES/kmod/kpool.ko"' EXIT
	extract sh
	ln -s "$KPOOL_BUILD" build
	cp "$KPOOL_TOP/README.md" .
	# What earlier tests left may hold the module for a moment.
	wait_until grep -qx 0 /sys/module/kpool/refcnt

	expect_status 0 bash -e "$(grep -l '^rmmod kpool' README.md-*.sh)"
	expect_eq $'RUNNING\n4\n16\n'"$(sha256sum README.md)" "$(<out)"
	expect_match kernel "$(<err)"
}

tap_run they_load_the_module_resize_a_pool_and_hash_on_kthreads
