#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl hash on the module's kthreads, while an operator does what operators do.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/kpoolctl.sh
. "$(dirname "$0")/../lib/kpoolctl.sh"

# All of /usr/include takes minutes over an emulated 9p mount. Any tree of 480 files will do.
HEADERS=${KPOOL_TEST_TREE:-/usr/include/linux}
SYSTEM=/sys/class/kpool/system

differs() {
	! reads "$@"
}

# wait_for_count FILE VALUE: a slow kernel may take as long as the count keeps rising.
wait_for_count() {
	local seen

	while seen=$(<"$1") && ((seen < $2)); do
		wait_until differs "$1" "$seen"
		sleep 0.5
	done
	expect_eq "$2" "$seen"
}

# The gates keep every worker busy, and the fifo keeps the pool alive, until the test has looked.
the_c_headers_are_hashed_by_a_pool_that_is_resized_mid_run() {
	reference "$HEADERS" >expected
	make_gates gate{1..4}
	mkfifo fifo
	start_pool kpoolctl hash --max 1 gate{1..4} "$HEADERS" fifo
	wait_until reads "$sys/queued" 479
	expect_eq 1 "$(<"$sys/pool_size")"

	echo 4 >"$sys/max_size"
	echo 4 >"$sys/core_size"
	wait_until reads "$sys/active" 4
	expect_eq 4 "$(<"$sys/pool_size")"
	expect_eq 4 "$(cat /proc/[0-9]*/comm 2>/dev/null | grep -c '^kpool/hash')"

	echo 2 >"$sys/core_size"
	echo 2 >"$sys/max_size"
	open_gates gate{1..4}
	wait_until reads "$sys/pool_size" 2
	wait_for_count "$sys/completed" $(($(wc -l <expected) + 4))
	end_stream fifo
	expect_exit 0
	sed '1,4d; $d' bg.out | cmp expected -
}

the_system_pool_can_be_borrowed() {
	local before

	make_tree tree 300
	before=$(<"$SYSTEM/completed")
	kpoolctl hash --pool system tree >out
	reference tree | cmp - out
	wait_until reads "$SYSTEM/completed" $((before + 300))
	expect_eq RUNNING "$(<"$SYSTEM/state")"
}

ctrl_c_leaves_a_borrowed_pool_running_and_idle() {
	make_gates gate{1..20}
	start kpoolctl hash --pool system gate*
	wait_until grep -qvx 0 "$SYSTEM/active"
	kill -INT "$pid"
	expect_exit 130
	wait_until reads "$SYSTEM/active" 0
	expect_eq 'RUNNING 0' "$(<"$SYSTEM/state") $(<"$SYSTEM/queued")"
}

# survives COUNTER SETTING...: the settings strike while one worker is held and the rest wait.
survives() {
	make_tree tree 100
	make_gates gate
	mkfifo first last
	start_pool kpoolctl hash --max 1 first gate tree last
	kpoolctl set "$pool" "${@:2}"
	end_stream first
	wait_until has_counted "$1"
	open_gates gate
	end_stream last
	expect_exit 0
	reference tree | cmp - <(sed '1,2d; $d' bg.out)
}

has_counted() {
	[[ $(kpoolctl show "$pool") =~ $'\n'$1\ +[1-9] ]]
}

it_survives_abort() { survives rejected queue_capacity=0; }
it_survives_discard() { survives discarded queue_capacity=0 reject=discard; }
it_survives_discard_oldest() { survives discarded queue_capacity=2 reject=discard_oldest; }
it_survives_caller_runs() { survives caller_ran queue_capacity=0 reject=caller_runs; }
it_survives_block() { survives rejected queue_capacity=0 reject=block block_timeout_ms=1; }
it_survives_a_queue_timeout() { survives expired queue_timeout_ms=1; }
it_survives_a_run_timeout() { survives overran run_timeout_ms=1; }

sigint_ends_a_submit_that_an_operator_made_block() {
	make_gates gate{1,2}
	mkfifo fifo
	start_pool kpoolctl hash --max 1 fifo gate{1,2}
	kpoolctl set "$pool" queue_capacity=0 reject=block
	end_stream fifo
	wait_until reads "$sys/active" 1
	kill -INT "$pid"
	expect_exit 130
}

a_shutdown_keeps_the_accepted_files_and_says_so() {
	make_tree tree 600
	make_gates gate
	start_pool kpoolctl hash --max 1 gate tree
	wait_until reads "$sys/queued" 479
	expect_eq "$pool: RUNNING -> SHUTDOWN" "$(kpoolctl shutdown hash)"
	open_gates gate
	expect_exit 1
	expect_eq "kpoolctl: pool '$pool' was shut down from outside; the output ends after 480 files" \
		"$(<bg.err)"
	reference tree | sed -n 1,479p | cmp - <(sed 1d bg.out)
}

a_stop_ends_it_at_once_and_says_so() {
	touch a
	make_gates gate{1..3}
	start_pool kpoolctl hash --max 1 a gate{1..3}
	wait_until test -s bg.out
	wait_until reads "$sys/queued" 2
	expect_match "^$pool: RUNNING -> (STOP|TIDYING|TERMINATED)\$" "$(kpoolctl shutdown --now hash)"
	expect_exit 1
	expect_match "^kpoolctl: pool '$pool' was shut down from outside; [^:]*\$" "$(<bg.err)"
	sha256sum a | cmp - bg.out
}

# The host's files come over 9p, which kthreads read only for root. The scratch files are in tmpfs.
fallbacks_take_the_files_that_kthreads_refuse() {
	local remote=/usr/include/arpa

	prepare_pool_user
	make_tree tree 50
	expect_status 0 "${ordinary[@]}" ./kpoolctl hash --verbose "$remote" tree "$remote"
	{ reference "$remote"; reference tree; reference "$remote"; } | cmp - out
	expect_match 'kernel engine.*hash@[0-9]+: completed 50,' "$(<err)"
	expect_match "fallbacks.*: completed $(($(wc -l <out) - 50))"$'\n' "$(<err)"
}

a_user_without_the_device_gets_the_embedded_engine() {
	prepare_ordinary_user
	make_tree tree 20
	expect_status 0 "${ordinary[@]}" ./kpoolctl hash --verbose tree
	reference tree | cmp - out
	expect_match 'embedded engine' "$(<err)"
}

it_hashes_on_kthreads_without_a_ring() {
	make_tree tree 100
	mkfifo fifo
	start_pool kpoolctl hash tree fifo
	wait_until reads "$sys/completed" 100
	expect_eq 0 "$(find "/proc/$pid/fd" -lname '*io_uring*' | wc -l)"
	end_stream fifo
	expect_exit 0
	reference tree | cmp - <(sed '$d' bg.out)
}

it_sees_a_pseudo_file_from_its_own_namespaces() {
	local name=/proc/sys/kernel/hostname

	unshare --uts sh -c "echo inner >$name && kpoolctl hash $name" >out
	expect_eq "$(echo inner | sha256sum | cut -c 1-64)  $name" "$(<out)"
}

cases=(the_c_headers_are_hashed_by_a_pool_that_is_resized_mid_run the_system_pool_can_be_borrowed
	ctrl_c_leaves_a_borrowed_pool_running_and_idle
	it_survives_{abort,discard,discard_oldest,caller_runs,block,a_queue_timeout,a_run_timeout}
	sigint_ends_a_submit_that_an_operator_made_block
	a_shutdown_keeps_the_accepted_files_and_says_so a_stop_ends_it_at_once_and_says_so
	fallbacks_take_the_files_that_kthreads_refuse a_user_without_the_device_gets_the_embedded_engine
	it_hashes_on_kthreads_without_a_ring it_sees_a_pseudo_file_from_its_own_namespaces)
tap_run "${cases[@]}"
