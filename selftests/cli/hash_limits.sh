#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl hash on trees that are deeper or more lopsided than its resources.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/kpoolctl.sh
. "$(dirname "$0")/../lib/kpoolctl.sh"

a_tree_may_be_deeper_than_path_max_and_the_descriptor_limit() {
	local long

	printf -v long %0240d 0
	mkdir -p "tree$(printf "/$long%.0s" {1..40})"
	(
		cd tree || exit
		for _ in {1..40}; do
			: >+before && : >after
			cd "$long" || exit
		done
	)
	(ulimit -n 16 && kpoolctl hash tree >out)
	expect_eq 80 "$(wc -l <out)"
	empty_reference tree | cmp - out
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
	a_directory_that_is_moved_away_does_not_lead_the_walk_astray \
	descriptors_stay_bounded_behind_busy_workers a_huge_file_does_not_hold_up_those_behind_it
