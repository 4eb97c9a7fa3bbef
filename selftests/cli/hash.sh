#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl hash prints what sha256sum prints.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/kpoolctl.sh
. "$(dirname "$0")/../lib/kpoolctl.sh"

odd_names_match_sha256sum() {
	local name

	mkdir -p tree/$'dir\nwith\\both'
	for name in 'back\slash' $'new\nline' $'carriage\rreturn' $'\\\n\r\\' ' space ' '*' -n - \
		$'tab\t' $'\e[31m' $'\xff\xfe' é .hidden %s%n "$(printf '\\%.0s' {1..255})" \
		$'dir\nwith\\both/plain'; do
		echo "$name" >"tree/$name"
	done
	kpoolctl hash tree >out
	reference tree | cmp - out
	sha256sum --check --quiet out
}

sizes_around_blocks_and_chunks_match_for_both_algorithms() {
	local size

	mkdir tree
	for size in 0 1 55 56 64 111 112 128 65535 65536 65537 1048577; do
		head -c "$size" /dev/urandom >"tree/$size"
	done
	kpoolctl hash tree >out
	reference tree | cmp - out
	kpoolctl hash --sha512 tree >out
	reference tree sha512sum | cmp - out
}

arguments_keep_their_order_and_paths_sort_by_bytes() {
	mkdir -p tree/a tree/empty
	touch tree/{a.h,a/z,a0,B,b} last ./-dash
	kpoolctl hash -- last tree/ last ./tree//a// -dash >out
	sha256sum -- last tree/{B,a.h,a/z,a0,b} last ./tree//a//z -dash | cmp - out
}

links_are_followed_only_as_arguments() {
	mkdir tree other
	echo one >tree/file
	echo two >other/file
	ln -s file tree/link
	ln -s ../other tree/dir
	ln -s nowhere tree/dangling
	mkfifo tree/fifo
	kpoolctl hash tree tree/link tree/dir >out
	sha256sum tree/file tree/link tree/dir/file | cmp - out
}

standard_input_is_read_from_where_it_stands() {
	seq 30000 >file
	expect_eq "$(sha256sum <file)" "$(seq 30000 | kpoolctl hash)"
	expect_eq "$(seq 30000 | sha256sum - file -)" "$(seq 30000 | kpoolctl hash - file -)"
	{ read -r _ && kpoolctl hash -; } <file >out
	seq 2 30000 | sha256sum | cmp - out
	expect_status 1 kpoolctl hash <&-
	expect_eq "kpoolctl: cannot read '-': Bad file descriptor" "$(<err)"
}

special_files_are_read_as_arguments() {
	echo text >file
	mkfifo fifo
	start kpoolctl hash file fifo /dev/null /proc/version
	# The fifo is open by then and has no writer, which must not pass for its end.
	wait_until test -s bg.out
	echo text >fifo
	expect_exit 0
	sha256sum file file /dev/null /proc/version | sed 2s/file/fifo/ | cmp - bg.out
}

unreadable_files_are_reported_and_skipped() {
	prepare_ordinary_user
	mkdir -p tree/{closed,unsearchable}
	touch tree/{a,z,closed/file,unsearchable/file} tree/$'secret\e[2J'
	trap 'chmod -R u+rwx tree' EXIT
	chmod 0 tree/closed tree/secret*
	chmod 444 tree/unsearchable
	expect_status 1 "${ordinary[@]}" ./kpoolctl hash missing '' tree /proc/self/mem
	sha256sum tree/a tree/z | cmp - out
	diff - err <<-'EOF'
		kpoolctl: cannot read 'missing': No such file or directory
		kpoolctl: cannot read '': No such file or directory
		kpoolctl: cannot read 'tree/closed': Permission denied
		kpoolctl: cannot read 'tree/secret\x1b[2J': Permission denied
		kpoolctl: cannot read 'tree/unsearchable/file': Permission denied
		kpoolctl: cannot read '/proc/self/mem': Input/output error
	EOF
}

write_errors_are_reported() {
	local status=0

	make_tree tree 100
	kpoolctl hash tree >/dev/full 2>err || status=$?
	expect_eq "1 kpoolctl: cannot write to the standard output: No space left on device" \
		"$status $(<err)"
	status=0
	kpoolctl hash tree/0/0 >&- 2>err || status=$?
	expect_eq "1 kpoolctl: cannot write to the standard output: Bad file descriptor" \
		"$status $(<err)"
}

any_pool_shape_gives_the_same_output() {
	local shape

	make_tree tree 200
	reference tree >expected
	for shape in '--max 1 --queue 0' '--core 0 --max 3 --queue 1' '--core 8 --queue unbounded' \
		'--engine embedded'; do
		# shellcheck disable=SC2086 # several words
		kpoolctl hash $shape tree >out
		cmp expected out
	done
}

verbose_tells_the_pools_life() {
	make_tree tree 10
	expect_status 0 kpoolctl hash --verbose --core 3 tree
	reference tree | cmp - out
	expect_match '^kpoolctl: hash@[^ ]+: (kernel|embedded) engine, core_size 3, ' "$(<err)"
	expect_match 'RUNNING.*pool_size 0 -> [123].*SHUTDOWN.*TIDYING.*TERMINATED' "$(<err)"
	expect_match 'completed 10, largest_pool_size 3.*files 10, bytes 70, unreadable 0' "$(<err)"
}

tap_run odd_names_match_sha256sum sizes_around_blocks_and_chunks_match_for_both_algorithms \
	arguments_keep_their_order_and_paths_sort_by_bytes links_are_followed_only_as_arguments \
	standard_input_is_read_from_where_it_stands special_files_are_read_as_arguments \
	unreadable_files_are_reported_and_skipped write_errors_are_reported \
	any_pool_shape_gives_the_same_output verbose_tells_the_pools_life
