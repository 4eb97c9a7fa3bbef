#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Builds the Debian packages and inspects them. tools/packaging/rehearse installs them.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"

readonly DEBS=$KPOOL_TOP/build/deb

sample() {
	sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/\`\`\`/!p}" "$KPOOL_TOP/docs/modules.md"
}

five_packages_build() {
	make -s -C "$KPOOL_TOP" deb
	expect_eq 'kpool-dkms kpool-tools libkpool-dev libkpool-ops0 libkpool0' \
		"$(find "$DEBS" -maxdepth 1 -name '*.deb' ! -name '*dbgsym*' -printf '%f\n' |
		   cut -d _ -f 1 | LC_ALL=C sort | xargs)"
}

lintian_finds_nothing() {
	lintian --fail-on error,warning "$DEBS"/*.changes
}

the_dkms_source_builds_and_so_does_a_module_against_it() {
	local kdir

	kdir=$("$KPOOL_TOP/tools/kernel" kdir 6.1)
	dpkg-deb -x "$DEBS"/kpool-dkms_*.deb root
	mkdir kept client
	local kept=$PWD/kept
	cd root/usr/src/kpool-* || exit
	make -s -j"$(nproc)" -C "$kdir" M="$PWD" CONFIG_DEBUG_INFO_BTF_MODULES= modules
	./keep-interface "$kept"

	cd "$kept/../client" || exit
	sample c >mine.c
	sample make >Kbuild
	make -s -C "$kdir" M="$PWD" KPOOL="$kept" CONFIG_DEBUG_INFO_BTF_MODULES= modules
	expect_eq kpool "$(/sbin/modinfo -F depends mine.ko)"
}

tap_run five_packages_build lintian_finds_nothing \
	the_dkms_source_builds_and_so_does_a_module_against_it
