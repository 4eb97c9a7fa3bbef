#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl hash on huge directories. No engine matters to this, so the emulator is spared it.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/kpoolctl.sh
. "$(dirname "$0")/../lib/kpoolctl.sh"

# Each big directory halves the memory for the names in those within it, so that few files are
# needed: the innermost is read in several passes.
a_directory_may_hold_more_names_than_are_kept_in_memory() {
	perl -e '
		for my $count (30000, 15000, 7500, 6000) {
			mkdir "+" and chdir "+" or die $!;
			open my $file, ">", "$ARGV[0]$_" or die $! for 1 .. $count;
		}' "$(printf %0240d 0)"
	kpoolctl hash + >out
	empty_reference + | cmp - out
}

tap_run a_directory_may_hold_more_names_than_are_kept_in_memory
