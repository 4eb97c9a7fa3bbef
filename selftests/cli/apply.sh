#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl apply: what a file means, and what a mistake in it does.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/subject.sh
. "$(dirname "$0")/../lib/subject.sh"

# write FORMAT [ARGUMENT...]
write() {
	# shellcheck disable=SC2059 # the caller's
	printf -- "$@" >pools.ini
}

# expect_setting POOL KEY VALUE
expect_setting() {
	expect_match "\"$2\": ?\"?$3\"?[,[:space:]]" "$(kpoolctl show --json "$1")"
}

later_sections_override_earlier_ones() {
	subject t-mail
	local mail=$pool
	subject t-web1
	local web=$pool
	subject t_other

	write '[t-*]\ncore_size=4\nmax_size=8\n[t-web[0-9]]\nmax_size=16\n[t-absent]\nmax_size=3\n'
	expect_status 0 kpoolctl apply pools.ini
	expect_eq "$mail: core_size 1 -> 4
$mail: max_size 2 -> 8
$web: core_size 1 -> 4
$web: max_size 2 -> 16" "$(<out)"
	expect_eq 'kpoolctl: note: no pool matches [t-absent] now' "$(<err)"
	expect_setting "$web" max_size 16
	expect_setting "$pool" max_size 2

	expect_status 0 kpoolctl apply pools.ini
	expect_eq '' "$(<out)"
}

a_dry_run_only_shows_the_difference() {
	subject t-web
	write '[%s]\ncore_size=1\nmax_size=8\n' "$pool"
	expect_status 0 kpoolctl apply --dry-run pools.ini
	expect_eq "$pool: max_size 2 -> 8" "$(<out)"
	expect_setting "$pool" max_size 2
}

# means_the_same FORMAT [ARGUMENT...]
means_the_same() {
	write "$@"
	expect_status 0 kpoolctl apply --dry-run pools.ini
	expect_eq "$pool: max_size 2 -> 8
$pool: keep_alive_ms 60000 -> 2000" "$(<out)"
}

a_file_reads_as_people_mean_it() {
	local long

	long=$(printf 'x%.0s' {1..5000})
	subject t-web
	means_the_same '\xef\xbb\xbf[t-web]\r\nmax_size=8\r\nkeep_alive_ms=2000\r\n'
	means_the_same '[t-web]\rmax_size=8\rkeep_alive_ms=2000\xc2\xa0ms'
	means_the_same ' [ T-Web ] # ours\n\tMAX_SIZE = 8 ; or 9\n    Keep-Alive-Ms: 2 S # or 3\n'
	means_the_same '#%s max_size=9\n[t-web]\nmax_size%300s= 8 ;%s\nkeep_alive_ms="2s"\n' \
		"$long" '' "$long"
	means_the_same '[t-web]\nmax_size=8\nmax_size=8\n[t-web]\nkeep_alive_ms=2s\n'
}

values_read_as_people_type_them() {
	subject t-web
	write '[t-web]\nqueue_capacity = 100k\nalert_fill = 90%%\nalert_age_ms = off\n'
	expect_status 0 kpoolctl apply pools.ini
	expect_eq "$pool: queue_capacity 4096 -> 100000
$pool: alert_fill 80 -> 90
$pool: alert_age_ms 5000 -> 0" "$(<out)"
}

long_names_are_told_apart() {
	local stem=t-${RANDOM}aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa

	subject "${stem}1"
	subject "${stem}2"
	write '[%s2]\nmax_size=8\n' "$stem"
	expect_status 0 kpoolctl apply pools.ini
	expect_eq "$pool: max_size 2 -> 8" "$(<out)"
}

# is_mistake LINE PATTERN FORMAT [ARGUMENT...]: after two good lines.
is_mistake() {
	write '[t-good]\nmax_size=8\n'"$3" "${@:4}"
	expect_status 1 kpoolctl apply pools.ini
	expect_match "^kpoolctl: pools.ini:$1: $2" "$(<err)"
	expect_eq '' "$(<out)"
}

a_mistake_is_named_and_nothing_changes() {
	subject t-good
	is_mistake 3 "there is no setting 'max.x1b'" 'max\e=1\n'
	is_mistake 5 "cannot read '2 weeks': keep_alive_ms takes" '\r\n#\r\nkeep_alive_ms=2 weeks'
	is_mistake 3 "cannot read '': core_size takes" 'core_size=\n'
	is_mistake 3 "cannot read '1;2'" 'core_size=1;2\n'
	is_mistake 3 "'16' is not KEY = VALUE" '  16\n'
	is_mistake 3 'line 2 already gives .t-good. another max_size' 'max_size=9\n'
	is_mistake 4 'line 2 already gives' '[T-GOOD]\nmax_size=9\n'
	is_mistake 3 'the setting is longer than' 'core_size=%0500d\n' 1
	is_mistake 3 "the header '.t-x' does not end" '[t-x\n'
	is_mistake 3 'the section has no name' '[]\n'
	is_mistake 3 'the brackets in .* do not pair up' '[[t-x]\n'
	is_mistake 3 '.t-a, t-b. can match no pool' '[t-a, t-b]\n'
	is_mistake 3 'there is a NUL byte' 'c\0o\0'
	is_mistake 5 'core_size 9 is above max_size 3' '[t-absent]\nmax_size=3\ncore_size=9\n'
	expect_setting "$pool" max_size 2

	write 'max_size=8\n'
	expect_status 1 kpoolctl apply pools.ini
	expect_match "pools.ini:1: 'max_size' is in no section" "$(<err)"
	expect_status 1 kpoolctl apply absent.ini
	expect_match "cannot read 'absent.ini': No such file" "$(<err)"
}

every_mistake_is_reported() {
	write 'growth=eager\n[t-a\nsize=1\nmax_size=0\nspin_ms=5\n[t-b]\noops\ncore_size=x\nmax_size=4\n'
	expect_status 1 kpoolctl apply pools.ini
	expect_eq '1 2 3 4 5 7 8' "$(cut -d : -f 3 err | sort -n | xargs)"
}

a_default_section_points_to_the_star() {
	subject t-web
	write '[DEFAULT]\nmax_size=8\n'
	expect_status 0 kpoolctl apply pools.ini
	expect_match '^kpoolctl: pools.ini:1: note: .DEFAULT. is only for .* write \[\*\]' "$(<err)"
	expect_eq '' "$(<out)"
}

a_removed_line_gives_the_setting_back() {
	subject t-web
	write '[t-web]\nmax_size=8\nqueue_capacity=10\n'
	kpoolctl apply pools.ini
	kpoolctl set "$pool" keep_alive_ms=7
	echo '[t-web]' >other.ini
	expect_eq '' "$(kpoolctl apply other.ini)"

	write '[t-web]\nmax_size=8\n'
	for option in --dry-run --; do
		expect_status 0 kpoolctl apply "$option" "$PWD/./pools.ini"
		expect_eq "$pool: queue_capacity 10 -> 4096 (its creator's value)" "$(<out)"
	done
	expect_setting "$pool" queue_capacity 4096

	# The file has let go of that setting, and a refusal does not make it forget the other.
	kpoolctl set "$pool" queue_capacity=5 core_size=4
	write ''
	expect_status 1 kpoolctl apply pools.ini
	expect_match "^kpoolctl: pools.ini: cannot retune .*core_size 4 is above max_size 2" "$(<err)"
	kpoolctl set "$pool" core_size=2
	expect_eq "$pool: max_size 8 -> 2 (its creator's value)" "$(kpoolctl apply pools.ini)"
	expect_setting "$pool" keep_alive_ms 7
	expect_eq '' "$(find . -name 'kpoolctl-applied*')"
}

a_directory_is_read_in_the_order_of_its_names() {
	subject t-web
	mkdir pools.d
	printf '[t-web]\nmax_size=8\ncore_size=2' >pools.d/10-base.conf
	printf '[t-web]\nmax_size=16\n' >pools.d/20-local.ini
	echo junk | tee pools.d/{README,.10-base.conf.swp,.#a.conf,a.conf~,a.conf.dpkg-old}
	expect_status 0 kpoolctl apply pools.d
	expect_eq "$pool: core_size 1 -> 2"$'\n'"$pool: max_size 2 -> 16" "$(<out)"

	printf '\nmax_size=3\n' >pools.d/15-headless.conf
	expect_status 1 kpoolctl apply pools.d/
	expect_match "^kpoolctl: pools.d/15-headless.conf:2: 'max_size' is in no section" "$(<err)"
	rm pools.d/{10,15}*
	expect_eq "$pool: core_size 2 -> 1 (its creator's value)" "$(kpoolctl apply pools.d/)"
}

# The expected changes are those that kpoolctl 0.1.0 printed.
a_file_of_format_version_1_has_the_same_values() {
	local name sample=$KPOOL_TOP/selftests/cli/samples/version-1

	for name in t-ingest1 t-ingester t-web default; do
		subject "$name"
	done
	expect_status 0 kpoolctl apply --dry-run "$sample.conf"
	sed -n 's/@[^:]*//p' out | diff "$sample.changes" -
}

a_pool_that_refuses_does_not_hold_up_the_others() {
	subject -b 4 t-bounded
	local bounded=$pool option
	subject t-locked
	subject t-at-odds
	subject t-plain

	write '[t-*]\ncore_size=2\nmax_size=8\n[t-locked]\nreject=block\n[t-at-odds]\ncore_size=9\n'
	for option in --dry-run --; do
		expect_status 1 kpoolctl apply "$option" pools.ini
		expect_match "pools.ini:3: cannot retune '$bounded': .*max_size" "$(<err)"
		expect_match "pools.ini:5: cannot retune 't-locked@.*has locked reject" "$(<err)"
		expect_match "pools.ini:7: cannot retune 't-at-odds@.*9 is above max_size 8" "$(<err)"
		expect_eq "$pool: core_size 1 -> 2
$pool: max_size 2 -> 8" "$(<out)"
	done
	expect_setting "$bounded" core_size 1
}

tap_run later_sections_override_earlier_ones a_dry_run_only_shows_the_difference \
	a_file_reads_as_people_mean_it values_read_as_people_type_them long_names_are_told_apart \
	a_mistake_is_named_and_nothing_changes every_mistake_is_reported \
	a_default_section_points_to_the_star a_removed_line_gives_the_setting_back \
	a_directory_is_read_in_the_order_of_its_names a_file_of_format_version_1_has_the_same_values \
	a_pool_that_refuses_does_not_hold_up_the_others
