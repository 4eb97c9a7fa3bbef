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

unset SANITIZE O CC
prefix=$(mktemp -d --tmpdir kpool-prefix.XXXXXX)
trap 'rm -rf "$prefix"' EXIT
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
(cd "$prefix" && in_tree install PREFIX="$prefix" refresh-loader=) || exit

tap_run a_program_builds_with_pkg_config_shared_and_static \
	operations_link_through_their_own_package \
	the_libraries_export_the_documented_calls_and_nothing_else \
	the_abi_is_the_recorded_one the_abi_check_sees_a_struct_change_its_size \
	every_call_has_a_manual_page_that_formats_cleanly \
	bash_completes_commands_options_pools_and_keys \
	uninstall_removes_what_install_staged_and_nothing_else
