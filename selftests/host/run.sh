#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl run with commands of every kind: shells, plugins, and those that it cannot help.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck disable=SC2016 # the inner shells expand them
# shellcheck source=selftests/lib/operator.sh
. "$(dirname "$0")/../lib/operator.sh"

# compile OUTPUT ARGUMENT...: a program, or a plugin, that prints the name of libuv's worker.
compile() {
	cc -o "$1" -x c - -x none "${@:2}" <<-'EOF'
	#include <stdio.h>
	#include <sys/prctl.h>
	#include <uv.h>
	static void work(uv_work_t *req) { char name[16]; prctl(PR_GET_NAME, name); puts(name); }
	int main(void)
	{
		uv_work_t req;
		uv_queue_work(uv_default_loop(), &req, work, NULL);
		return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
	}
	EOF
}

# unchanged REASON COMMAND
unchanged() {
	expect_status 0 kpoolctl run -- "$2"
	expect_eq "kpoolctl: running '$2' unchanged, with no pool: $1" "$(<err)"
	expect_eq "$("$2")" "$(<out)"
}

# cli/run.sh runs the same tests on kpool.
the_promises_that_are_tested_are_libuvs_and_glibs_own() {
	"$KPOOL_BUILD/selftests/preload/libuv"
	"$KPOOL_BUILD/selftests/preload/glib"
}

status_signals_and_streams_pass_through() {
	local signals=(grep -E '^Sig(Blk|Ign)' /proc/self/status)

	expect_status 42 kpoolctl run -- sh -c 'cat; echo "$1" >&2; exit 42' sh --name <<<in
	expect_eq 'in --name' "$(<out) $(<err)"
	expect_status 143 kpoolctl run -- sh -c 'kill $$'
	trap '' USR1
	expect_eq "$("${signals[@]}")" "$(kpoolctl run -- "${signals[@]}")"
	expect_eq "$(ls /proc/self/fd <&-)" "$(kpoolctl run -- ls /proc/self/fd <&-)"
}

a_process_gains_no_library_or_thread_that_it_does_not_use() {
	expect_status 0 kpoolctl run -- cat /proc/self/{maps,status}
	has_line '.*/libkpool-preload\.so'
	has_line 'Threads:.1'
	expect_eq '' "$(grep -E 'lib(uv|glib)' out)"
}

the_library_exports_only_what_it_replaces() {
	expect_eq '' "$(nm -D --defined-only "$KPOOL_BUILD/libkpool-preload.so" |
			grep -Ev ' (uv|g_thread_pool)_')"
}

other_preloaded_libraries_stay() {
	expect_eq "libm.so.6:$KPOOL_BUILD/libkpool-preload.so" \
		"$(LD_PRELOAD=libm.so.6 kpoolctl run -- printenv LD_PRELOAD)"
}

a_command_with_an_odd_name_and_its_children_get_pools() {
	compile '.my app' -luv
	expect_eq kpool/my_app "$(kpoolctl run -- './.my app')"
	expect_eq kpool/sh "$(kpoolctl run -- sh -c '"./.my app"; :')"
}

# Python's modules are loaded so, and some contain libuv.
a_plugin_that_brings_libuv_gets_a_pool() {
	cc -o host -x c - <<-'EOF'
	#include <dlfcn.h>
	int main(void) { return ((int (*)(void))dlsym(dlopen("./plugin", RTLD_NOW), "main"))(); }
	EOF
	compile plugin -shared -fPIC -luv
	expect_eq kpool/host "$(kpoolctl run -- ./host)"
}

a_program_that_contains_libuv_runs_unchanged() {
	compile node -luv_a
	unchanged './node links libuv statically' ./node
	strip node
	unchanged './node links libuv statically' ./node
	printf '#!/usr/bin/env -S A=1 node\n' >npm
	chmod +x npm
	PATH=$PWD:$PATH unchanged "$PWD/node links libuv statically" ./npm
}

a_static_or_privileged_program_runs_unchanged() {
	cc -static -o static -x c - <<<'int main(void) { return 0; }'
	unchanged './static is linked statically' ./static
	compile program -luv
	chmod u+s program
	unchanged './program is setuid' ./program
	chmod u-s,g+s program
	unchanged './program is setgid' ./program
}

# Offsets 40 and 60 of the header say where the section headers are, and how many.
a_program_with_damaged_section_headers_still_gets_a_pool() {
	local offset

	for offset in 40 45 60; do
		compile program -luv
		printf '\377\177' | dd of=program bs=1 seek="$offset" conv=notrunc status=none
		expect_eq kpool/program "$(kpoolctl run -- ./program)"
	done
}

an_installed_kpoolctl_finds_its_library_or_says_where_it_looked() {
	install -D -t prefix/bin "$KPOOL_BUILD/kpoolctl"
	expect_status 1 prefix/bin/kpoolctl run -- true
	has_line "kpoolctl: cannot find libkpool-preload.so in $PWD/prefix/bin or .*" err
	make -s -C "$KPOOL_TOP" install-preload PREFIX="$PWD/prefix"
	expect_eq "$PWD/prefix/lib/kpool/libkpool-preload.so" \
		"$(prefix/bin/kpoolctl run -- printenv LD_PRELOAD)"
	mv prefix 'a prefix'
	expect_status 1 'a prefix/bin/kpoolctl' run -- true
	has_line '.*allows no space or colon in a path' err
}

tap_run the_promises_that_are_tested_are_libuvs_and_glibs_own \
	status_signals_and_streams_pass_through \
	a_process_gains_no_library_or_thread_that_it_does_not_use \
	the_library_exports_only_what_it_replaces other_preloaded_libraries_stay \
	a_command_with_an_odd_name_and_its_children_get_pools \
	a_plugin_that_brings_libuv_gets_a_pool a_program_that_contains_libuv_runs_unchanged \
	a_static_or_privileged_program_runs_unchanged \
	a_program_with_damaged_section_headers_still_gets_a_pool \
	an_installed_kpoolctl_finds_its_library_or_says_where_it_looked
