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

fetch_dkms() {
	apt_open "$(host_codename)"
	apt_unpack . dkms
}

# autoinstall KERNEL: what installing that kernel runs. Its "headers" only note how make was
# called, and dkms can write nowhere but here.
autoinstall() {
	mkdir -p "modules/$1/build/include"
	# shellcheck disable=SC2016 # for make
	printf 'all:\n\techo "$(origin KPOOL_WERROR)=$(KPOOL_WERROR)" >%s/built-%s; false\n' \
		"$PWD" "$1" >"modules/$1/build/Makefile"
	dkms autoinstall --kernelver "$1" --kernelsourcedir "$PWD/modules/$1/build"
}

dkms() {
	bwrap --ro-bind / / --dev /dev --tmpfs /tmp --tmpfs /var/lib --bind "$PWD" "$PWD" \
		--unshare-user --uid 0 --unshare-net "$cache/dkms/usr/sbin/dkms" "$@" \
		--dkmstree "$PWD/tree" --sourcetree "$PWD/root/usr/src" --installtree "$PWD/modules"
}

dkms_skips_unsupported_kernels_and_builds_for_others_without_werror() {
	local kernel

	# shellcheck source=tools/lib/cache.sh
	. "$KPOOL_TOP/tools/lib/cache.sh"
	cached dkms 1 fetch_dkms
	dpkg-deb -x "$DEBS"/kpool-dkms_*.deb root
	mkdir tree modules
	dkms add "kpool/$(dpkg-deb -f "$DEBS"/kpool-dkms_*.deb Version)"
	for kernel in 4.19.0-27-amd64 5.1.21 5.4.0-9-generic 5.19.0-9-generic 6.0.1; do
		expect_status 0 autoinstall "$kernel"
		[[ ! -e built-$kernel ]]
	done
	for kernel in 5.10.0-46-amd64 6.1.0-37-amd64 6.6.9 6.12.3+deb13-amd64 7.3-amd64; do
		autoinstall "$kernel" || true
		expect_eq 'command line=' "$(<"built-$kernel")"
	done
}

the_module_is_loaded_at_boot() {
	dpkg-deb -x "$DEBS"/kpool-dkms_*.deb root
	expect_eq kpool "$(grep -v '^#' root/usr/lib/modules-load.d/kpool.conf)"
}

tap_run five_packages_build lintian_finds_nothing \
	the_dkms_source_builds_and_so_does_a_module_against_it \
	dkms_skips_unsupported_kernels_and_builds_for_others_without_werror \
	the_module_is_loaded_at_boot
