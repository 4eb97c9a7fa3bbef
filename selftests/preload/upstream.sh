#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# libuv's and GLib's own tests under kpoolctl run, and Debian's node retuned from top.
# KPOOL_SUITE=trixie takes them from another release of Debian.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/operator.sh
. "$(dirname "$0")/../lib/operator.sh"

readonly UPSTREAM=$KPOOL_TOP/tools/upstream
readonly GLIB_TESTS=/usr/libexec/installed-tests/glib
readonly OWN_POOL='^(thread libuv\.so|name pool)'

# attempt COMMAND...: leaves the output in "log", and the threads that it started in "threads".
attempt() {
	mkdir -p test
	cp -r "$fixtures" test
	: >threads
	SPY_LOG=$PWD/threads LD_PRELOAD=$KPOOL_BUILD/selftests/preload/spy.so \
		timeout -k 10 120 "$@" >log 2>&1
}

# A test that uses the library's pool when it runs alone has to use kpool, and only kpool.
passes_on_kpool() {
	local alone=$1

	attempt kpoolctl run -- "$UPSTREAM" "${@:2}" || fail "$(tail -n 40 log)"
	expect_eq '' "$(grep -E "$OWN_POOL" threads)"
	! grep -Eq "$OWN_POOL" "$alone" || has_line 'thread libkpool-preload.so' threads
}

# add_case NAME COMMAND...: unless it fails or is skipped without kpool too.
add_case() {
	mkdir "$baseline/$1" && cd "$baseline/$1" || exit
	if attempt "$UPSTREAM" "${@:2}"; then
		eval "$1() { passes_on_kpool $(printf '%q ' "$PWD/threads" "${@:2}"); }"
		cases+=("$1")
	else
		echo "# $1 does not pass without kpool either"
	fi
}

# Else a broken set-up could leave every test out, or hide every pool from the spy.
each_kind_of_test_uses_a_pool() {
	local name

	for name in libuv_{threadpool_queue_work_simple,fs_file_async,getaddrinfo_basic} \
		libuv_{getnameinfo_basic_ip4,random_async} glib_{thread-pool,thread-pool-slow,task}; do
		expect_match " $name " " ${cases[*]} "
		grep -Eq "$OWN_POOL" "$baseline/$name/threads"
	done
}

top_shows() {
	tmux -S tmux capture-pane -p | grep -Eq -- "$1"
}

node_is_retuned_from_top_while_it_serves() {
	local port

	export KPOOL_SOCKET_DIR=$PWD
	launch kpoolctl run --name web core_size=1 max_size=1 -- \
		"$UPSTREAM" --host-network node "$KPOOL_TOP/tools/bench/node/server.js"
	port=$pool pool=web
	curl -sSf --noproxy '*' "http://127.0.0.1:$port/mixed"
	kpoolctl show web >out
	has_line 'fs\.read +[1-9].*'
	has_line 'node::ThreadPoolWork::ScheduleWork +[1-9].*'

	tmux -S tmux -f /dev/null new-session -d -x 80 -y 24 "$KPOOL_BUILD/kpoolctl" top 'web@*'
	wait_until top_shows ' web@'
	tmux -S tmux send-keys s Enter 6 Enter
	wait_until top_shows 'core_size 1 -> 6'
	curl -sSf --noproxy '*' "http://127.0.0.1:$port/stat"
	wait_until holds '.max_size == 6 and .pool_size == 6'
}

libuv_tests() {
	"$UPSTREAM" /libuv/run-tests --list |
		grep -E '^(threadpool|fs|get(addr|name)info|random|fork_threadpool)_'
}

baseline=$(mktemp -d --tmpdir kpool-upstream.XXXXXX) && cd "$baseline" || exit
export KPOOL_SOCKET_DIR=$baseline KPOOL_BUILD UV_RUN_AS_ROOT=1
fixtures=$baseline/fixtures
"$UPSTREAM" cp -r /libuv/test/fixtures . || exit
cases=(each_kind_of_test_uses_a_pool node_is_retuned_from_top_while_it_serves)
for name in $(libuv_tests); do
	add_case "libuv_$name" /libuv/run-tests "$name" "$name"
done
for name in thread-pool thread-pool-slow task; do
	add_case "glib_$name" "$GLIB_TESTS/$name"
done
cd /
(tap_run "${cases[@]}")
status=$?
rm -rf "$baseline"
exit $status
