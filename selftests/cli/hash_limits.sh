#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl hash on trees that are deeper, wider or more lopsided than its resources.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/kpoolctl.sh
. "$(dirname "$0")/../lib/kpoolctl.sh"

EMPTY=e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
printf -v LONG %0240d 0

# sha256sum cannot open these paths, so the files are empty and their digest is known.
empty_files_in() {
	find "$1" -type f | sort | sed "s/^/$EMPTY  /"
}

a_tree_may_be_deeper_than_path_max_and_the_descriptor_limit() {
	mkdir -p "tree$(printf "/$LONG%.0s" {1..40})"
	(
		cd tree || exit
		for _ in {1..40}; do
			: >+before && : >after
			cd "$LONG" || exit
		done
	)
	(ulimit -n 16 && kpoolctl hash tree >out)
	expect_eq 80 "$(wc -l <out)"
	empty_files_in tree | cmp - out
}

inherited_descriptors_may_fill_most_of_the_table() {
	make_tree tree 200
	(
		ulimit -n 64
		for _ in {1..52}; do
			exec {spare}</dev/null
		done
		((spare > 60))
		kpoolctl hash tree
	) >out
	reference tree | cmp - out
}

# Each big directory halves the memory for the names in those within it, so that few files are
# needed: the innermost is read in several passes.
a_directory_may_hold_more_names_than_are_kept_in_memory() {
	perl -e '
		for my $count (30000, 15000, 7500, 6000) {
			mkdir "+" and chdir "+" or die $!;
			open my $file, ">", "$ARGV[0]$_" or die $! for 1 .. $count;
		}' "$LONG"
	kpoolctl hash + >out
	empty_files_in + | cmp - out
}

open_files() {
	find "/proc/$pid/fd" -lname "$PWD/$1" -printf x 2>/dev/null | wc -c
}

holds_open() {
	(($(open_files "$1") >= $2))
}

descriptors_stay_bounded_behind_busy_workers() {
	make_tree tree 1000
	make_gates gate
	start kpoolctl hash --max 1 gate tree
	wait_until holds_open 'tree/*/*' 479
	expect_eq 479 "$(open_files 'tree/*/*')"
	open_gates gate
	expect_exit 0
	reference tree | cmp - <(sed 1d bg.out)
}

# With 16 descriptors the walk has closed "tree" by the time that it waits at the gates.
a_directory_that_is_moved_away_does_not_lead_the_walk_astray() {
	mkdir -p tree/a/b/c elsewhere
	touch tree/z elsewhere/z
	make_gates tree/a/b/c/{1..9}
	start prlimit --nofile=16 kpoolctl hash --max 1 tree
	wait_until holds_open 'tree/a/b/c/*' 1
	mv tree/a elsewhere
	open_gates elsewhere/a/b/c/*
	expect_exit 1
	expect_eq "kpoolctl: cannot read 'tree': Stale file handle" "$(<bg.err)"
	expect_eq "$(printf 'tree/a/b/c/%d\n' {1..9})" "$(cut -c 67- bg.out)"
}

a_huge_file_does_not_hold_up_those_behind_it() {
	make_tree tree 1000
	make_gates first last
	start kpoolctl hash --core 2 first tree last
	wait_until holds_open last 1
	[[ ! -s bg.out ]]
	open_gates first last
	expect_exit 0
	reference tree | cmp - <(sed '1d; $d' bg.out)
}

tap_run a_tree_may_be_deeper_than_path_max_and_the_descriptor_limit \
	inherited_descriptors_may_fill_most_of_the_table \
	a_directory_may_hold_more_names_than_are_kept_in_memory \
	a_directory_that_is_moved_away_does_not_lead_the_walk_astray \
	descriptors_stay_bounded_behind_busy_workers a_huge_file_does_not_hold_up_those_behind_it
