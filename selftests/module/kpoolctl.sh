#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl list, show, set and shutdown, against what sysfs says.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/kpoolctl.sh
. "$(dirname "$0")/../lib/kpoolctl.sh"

# idle_pool OPTION...: a program's pool that has hashed one file, and now waits.
idle_pool() {
	[[ -e fifo ]] || { mkfifo fifo && touch file; }
	start_pool "${ordinary[@]}" "${program:-kpoolctl}" hash "$@" file fifo
	wait_until reads "$sys/completed" 1
}

# fails MESSAGE COMMAND...
fails() {
	expect_status 1 "${@:2}"
	expect_match "^kpoolctl: $1\$" "$(<err)"
}

list_aligns_a_line_for_each_pool() {
	idle_pool --core 1 --max 3 --queue 77
	expect_status 0 kpoolctl list
	expect_match '^NAME +STATE +ENGINE +PROCESS +LOAD +QUEUE +OLDEST +COMPLETED' "$(<out)"
	grep -Ex "$pool +RUNNING +kernel +kpoolctl\[$pid\] +0/3 +0/77 +- +1 +0 +- +[/-].*" out
	grep -E '^system +RUNNING +kernel' out
	expect_eq 1 "$(awk '{ print length - length($NF) }' out | sort -u | wc -l)"
}

show_agrees_with_sysfs() {
	local key

	idle_pool --core 1 --max 3
	expect_status 0 kpoolctl show hash
	grep -Ex "name +$pool" out
	for key in state {core,max,pool,largest_pool}_size queue_capacity keep_alive_ms active queued \
		completed rejected; do
		expect_match $'\n'"$key +$(<"$sys/$key")[[:space:]]" "$(<out)"
	done
}

json_has_numbers_and_words() {
	idle_pool --max 3 --queue unbounded
	kpoolctl list --json >all
	kpoolctl show --json "$pool" >one
	expect_eq '[true,"RUNNING",3,"unbounded",1]' "$(jq -cs '.[1].pools[0] as $shown |
		[any(.[0].pools[]; del(.uptime_ns) | inside($shown)), $shown["state", "max_size", "queue_capacity", "completed"]]
		' all one)"
}

set_changes_all_its_settings_in_one_step() {
	idle_pool --core 2 --max 4
	expect_status 0 kpoolctl set hash core_size=8 max_size=16 keep_alive_ms=2s
	diff - out <<-EOF
		$pool: core_size 2 -> 8
		$pool: max_size 4 -> 16
		$pool: keep_alive_ms 60000 -> 2000
	EOF
	expect_eq '8 16 2000' "$(<"$sys/sizes") $(<"$sys/keep_alive_ms")"
}

a_refused_set_changes_nothing_and_gives_the_cure() {
	idle_pool --core 2 --max 4
	fails "cannot retune '$pool': .*8.*4; add max_size=8" kpoolctl set hash queue_capacity=9 core_size=8
	fails "cannot retune '$pool': .*2.*1; add core_size=1" kpoolctl set hash max_size=1
	expect_status 2 kpoolctl set hash queue_capacity=9 max_size=lots
	expect_eq '2 4 4096' "$(<"$sys/sizes") $(<"$sys/queue_capacity")"
}

an_ambiguous_name_lists_the_candidates() {
	local first message

	idle_pool
	first=$pool
	idle_pool
	message="'hash' matches 2 pools; name one of $first, $pool"
	fails "$message" kpoolctl show hash
	fails "$message" kpoolctl set hash queue_capacity=9
	fails "$message" kpoolctl shutdown hash
	expect_eq 'RUNNING 4096' "$(<"$sys/state") $(<"$sys/queue_capacity")"
}

a_glob_retunes_every_pool_that_it_can() {
	local first

	idle_pool --core 1 --max 2
	first=$pool
	idle_pool --core 1 --max 8
	fails "cannot retune '$first': .*" kpoolctl set 'ha*' core_size=4
	expect_eq "$pool: core_size 1 -> 4" "$(<out)"
	expect_status 0 kpoolctl set 'hash@*' core_size=2
	expect_eq "$first: core_size 1 -> 2"$'\n'"$pool: core_size 4 -> 2" "$(<out)"
	fails "no pool matches 'x\*'.*" kpoolctl set 'x*' core_size=1
}

shutdown_ends_an_idle_pool_but_not_the_system_pool() {
	idle_pool
	expect_match "^$pool: RUNNING -> (SHUTDOWN|TIDYING|TERMINATED)\$" "$(kpoolctl shutdown hash)"
	expect_exit 1
	fails "cannot shut down 'system': only the module.*" kpoolctl shutdown --now system
	expect_eq RUNNING "$(</sys/class/kpool/system/state)"
}

users_manage_only_their_own_pools() {
	local roots

	idle_pool
	roots=$pool
	prepare_pool_user
	program=./kpoolctl idle_pool
	expect_status 0 "${ordinary[@]}" ./kpoolctl list
	grep -Ex "$roots +no access( +-)+" out
	grep -E "^$pool +RUNNING" out
	expect_status 0 "${ordinary[@]}" ./kpoolctl set "$pool" queue_capacity=9
	fails ".*'$roots'.* as root" "${ordinary[@]}" ./kpoolctl shutdown "$roots"
	fails ".*'system'.* as root" "${ordinary[@]}" ./kpoolctl set system queue_capacity=9
	fails "pool '$pool' takes no work from us.*" kpoolctl hash --pool "$pool" file
}

a_user_without_the_device_is_told_the_group() {
	prepare_ordinary_user
	fails ".*/dev/kpool; join the group 'kpool'" "${ordinary[@]}" ./kpoolctl show system
	expect_status 0 "${ordinary[@]}" ./kpoolctl list
	grep -E '^system +no access' out
	grep "join the group 'kpool'" err
}

tap_run list_aligns_a_line_for_each_pool show_agrees_with_sysfs json_has_numbers_and_words \
	set_changes_all_its_settings_in_one_step a_refused_set_changes_nothing_and_gives_the_cure \
	an_ambiguous_name_lists_the_candidates a_glob_retunes_every_pool_that_it_can \
	shutdown_ends_an_idle_pool_but_not_the_system_pool users_manage_only_their_own_pools \
	a_user_without_the_device_is_told_the_group
