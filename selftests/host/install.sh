#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# What make install leaves, and what a program outside the checkout can do with it.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

# The plain build: a sanitized library would need a sanitized program.
in_tree() {
	make -s -j"$(nproc)" -C "$KPOOL_TOP" "$@" >make.log
}

declared() {
	sed -nE 's/^ \* (kpool_[a-z_]+)\(\) - .*/\1/p' "$@" | sort
}

exported() {
	nm "$@" --defined-only --extern-only | awk '$2 ~ /^[TDBRW]$/ { sub(/@.*/, "", $3); print $3 }' | sort
}

a_program_builds_with_pkg_config_shared_and_static() {
	local flags

	cp "$KPOOL_TOP/ulib/examples/hello.c" .
	read -ra flags < <(pkg-config --cflags --libs kpool)
	cc -o shared hello.c "${flags[@]}"
	expect_match 'libkpool\.so\.0 ' "$(ldd shared)"
	expect_eq 'hello, world' "$(LD_LIBRARY_PATH=$prefix/lib ./shared)"

	read -ra flags < <(pkg-config --static --cflags --libs kpool)
	cc -static -o static hello.c "${flags[@]}"
	expect_eq 'hello, world' "$(./static)"
}

operations_link_through_their_own_package() {
	local flags

	echo '#include <kpool-ops.h>
		int main(void) { struct kpool_task t = {0}; kpool_prep_nop(&t); return t.run(&t); }' >ops.c
	read -ra flags < <(pkg-config --cflags --libs kpool-ops)
	cc -o shared ops.c "${flags[@]}"
	LD_LIBRARY_PATH=$prefix/lib ./shared
	read -ra flags < <(pkg-config --static --cflags --libs kpool-ops)
	cc -static -o static ops.c "${flags[@]}"
	./static
}

the_libraries_export_the_documented_calls_and_nothing_else() {
	local api ops

	cd "$prefix" || exit
	api=$(declared include/kpool.h include/kpool-loop.h include/kpool/*.h)
	ops=$(declared include/kpool-ops.h)
	expect_eq "$api" "$(exported -D lib/libkpool.so)"
	expect_eq "$api" "$(exported lib/libkpool.a)"
	expect_eq "$ops" "$(exported -D lib/libkpool-ops.so)"
	expect_eq "$ops" "$(exported lib/libkpool-ops.a)"
}

the_library_has_a_probe_for_each_tracepoint_of_the_module() {
	expect_eq "$(sed -nE 's/^(DEFINE_TASK|TRACE)_EVENT\(kpool_([a-z]+).*/\2/p' \
		"$KPOOL_TOP/kmod/port/trace.h" | sort)" \
		"$(readelf --notes "$prefix/lib/libkpool.so" | sed -n 's/^ *Name: //p' | sort -u)"
}

compare_abi() {
	in_tree "build/$2.abi"
	abidiff --no-added-syms "$1" "$KPOOL_TOP/build/$2.abi"
}

the_abi_is_the_recorded_one() {
	compare_abi "$KPOOL_TOP/ulib/abi/libkpool.abi" libkpool
	compare_abi "$KPOOL_TOP/ulib/abi/libkpool-ops.abi" libkpool-ops
}

the_abi_check_sees_a_struct_change_its_size() {
	sed -E "s/(name='kpool_task' size-in-bits=')[0-9]+/\164/" \
		"$KPOOL_TOP/ulib/abi/libkpool.abi" >older.abi
	expect_status 4 compare_abi older.abi libkpool
	expect_match 'type size changed from 64' "$(<out)"
}

facts() {
	awk -f "$KPOOL_TOP/selftests/released/facts.awk" "$@" | sort -u
}

# lost_facts LIBRARY [SED_SCRIPT]: what the release promised, and the edited interface does not.
lost_facts() {
	in_tree "build/$1.abi" build/released/fixtures.a
	facts "$KPOOL_TOP/build/released/source/ulib/abi/$1.abi" >promised
	sed -E "${2-}" "$KPOOL_TOP/build/$1.abi" | facts | comm -23 promised -
}

the_released_abi_is_only_added_to() {
	lost_facts libkpool >lost
	lost_facts libkpool-ops >>lost
	expect_eq '' "$(<lost)"
}

that_check_sees_each_kind_of_break() {
	expect_match '^size kpool_task ' "$(lost_facts libkpool "/'kpool_task' size/s/bits='/&1/")"
	expect_match '^member kpool_config.spin_ns ' "$(lost_facts libkpool "s/'spin_ns'/'poll_ns'/")"
	expect_match '^enumerator KPOOL_EVENT_STOP 5' \
		"$(lost_facts libkpool "s/('KPOOL_EVENT_STOP' value=)'5'/\1'6'/")"
	expect_match '^symbol kpool_call KPOOL_0.1' \
		"$(lost_facts libkpool "/symbol name='kpool_call'/s/0\.1/0.2/")"
	expect_match '^call kpool_sleep int64_t int' \
		"$(lost_facts libkpool "/decl name='kpool_sleep'/{n;d}")"
}

a_new_call_is_not_in_a_released_version() {
	in_tree build/libkpool.abi build/libkpool-ops.abi build/released/fixtures.a
	expect_eq "$(facts "$KPOOL_TOP"/build/released/source/ulib/abi/*.abi | grep '^symbol ')" \
		"$(facts "$KPOOL_TOP"/build/libkpool{,-ops}.abi | grep '^symbol .* KPOOL_0\.1$')"
}

every_call_has_a_manual_page_that_formats_cleanly() {
	local name

	for name in $(exported -D "$prefix"/lib/libkpool{,-ops}.so); do
		grep -q "[ *]$name(" "$prefix/share/man/man3/$name.3"
	done
	for name in kpoolctl kpool.conf kpool kpool_execute kpool_config; do
		MANWIDTH=80 man --warnings -M "$prefix/share/man" "$name" >page 2>warnings
		expect_eq '' "$(<warnings)"
		expect_match "NAME +$name +- " "$(tr -d '\n' <page)"
	done
}

# Prints what the shell would offer after these words.
offers() {
	COMP_LINE="kpoolctl $1" COMP_POINT=$((9 + ${#1}))
	_kpoolctl "$prefix/bin/kpoolctl" "${1##*[ @=]}"
	echo "${COMPREPLY[*]}"
}

bash_completes_commands_options_pools_and_keys() {
	# shellcheck source=tools/kpoolctl/completion.bash
	. "$prefix/share/bash-completion/completions/kpoolctl"
	coproc "$KPOOL_BUILD/examples/busy"
	read -r _ <&"${COPROC[0]}"

	expect_eq 'show shutdown' "$(offers sh)"
	expect_eq --dry-run "$(offers 'apply --d')"
	expect_match '^busy@[^ ]+ busy$' "$(offers 'show bu')"
	expect_eq 'core_size= core_timeout=' "$(offers 'set busy max_size=4 co')"
}

uninstall_removes_what_install_staged_and_nothing_else() {
	install -D /dev/null 'a root/usr/include/linux/other.h'
	in_tree install DESTDIR="$PWD/a root" PREFIX=/usr
	expect_eq prefix=/usr "$(head -n 1 'a root/usr/lib/pkgconfig/kpool.pc')"
	in_tree uninstall DESTDIR="$PWD/a root" PREFIX=/usr
	expect_eq 'a root/usr/include/linux/other.h' "$(find 'a root' ! -type d -o -name '*kpool*')"
}

# The ldconfig here says that the loader searches ./searched/lib, and notes any other call.
ldconfig_runs_only_for_a_directory_that_the_loader_searches() {
	printf '#!/bin/sh\n[ $# = 0 ] && touch %s/refreshed || echo "%s/searched/lib: (from x)"\n' \
		"$PWD" "$PWD" >ldconfig
	chmod +x ldconfig
	export PATH=$PWD:$PATH
	unshare -r make -s -C "$KPOOL_TOP" install-libkpool PREFIX="$PWD/private"
	[[ ! -e refreshed ]]
	unshare -r make -s -C "$KPOOL_TOP" install-libkpool PREFIX="$PWD/searched"
	[[ -e refreshed ]]
}

libkpool_needs_only_libc_and_liburing_in_their_least_versions() {
	local needs

	needs=$(objdump -p "$prefix/lib/libkpool.so")
	expect_eq '' "$(grep NEEDED <<<"$needs" | grep -Ev ' (libc|libgcc_s|liburing|ld-linux.*)\.so')"
	expect_eq GLIBC_2.34 "$(grep -o 'GLIBC_[0-9.]*' <<<"$needs" | sort -V | tail -n 1)"
	expect_match '^LIBURING_2\.[01]$' "$(grep -o 'LIBURING_.*' <<<"$needs" | sort -V | tail -n 1)"
	in_tree -n O="$PWD/alone" install-libkpool
	expect_eq '' "$(grep -E 'crypto|ulib/ops/|lowdown' make.log)"
}

an_older_liburing_is_named_before_anything_is_compiled() {
	touch liburing.h
	expect_status 2 in_tree O="$PWD/old" CPPFLAGS="-I$PWD" libkpool
	expect_match 'libkpool needs liburing 2\.1 or later' "$(<err)"
	expect_eq '' "$(find old -name '*.o')"
}

unset SANITIZE O CC
prefix=$(mktemp -d --tmpdir kpool-prefix.XXXXXX)
trap 'rm -rf "$prefix"' EXIT
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
(cd "$prefix" && in_tree install PREFIX="$prefix") || exit

tap_run a_program_builds_with_pkg_config_shared_and_static \
	operations_link_through_their_own_package \
	the_libraries_export_the_documented_calls_and_nothing_else \
	the_library_has_a_probe_for_each_tracepoint_of_the_module \
	the_abi_is_the_recorded_one the_abi_check_sees_a_struct_change_its_size \
	the_released_abi_is_only_added_to that_check_sees_each_kind_of_break \
	a_new_call_is_not_in_a_released_version \
	every_call_has_a_manual_page_that_formats_cleanly \
	bash_completes_commands_options_pools_and_keys \
	uninstall_removes_what_install_staged_and_nothing_else \
	ldconfig_runs_only_for_a_directory_that_the_loader_searches \
	libkpool_needs_only_libc_and_liburing_in_their_least_versions \
	an_older_liburing_is_named_before_anything_is_compiled
