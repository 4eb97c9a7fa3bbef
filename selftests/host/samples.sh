#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The documents' code compiles and their links lead somewhere. deb.sh builds the sample module.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/lib/samples.sh
. "$KPOOL_TOP/selftests/lib/samples.sh"

every_c_sample_compiles() {
	local sample

	extract c
	rm modules.md-*.c
	for sample in *.c; do
		cc -D_GNU_SOURCE -Wall -Werror -I"$KPOOL_TOP"/{ulib/include,selftests/lib} \
			-isystem "$("$KPOOL_TOP/tools/kernel" source)/tools/testing/selftests" -c "$sample"
	done
}

every_cxx_sample_compiles() {
	extract cpp
	c++ -std=c++17 -Wall -Werror -I"$KPOOL_TOP/ulib/include" -fsyntax-only ./*.cpp
}

the_readmes_sample_is_the_example_that_the_tests_run() {
	extract c
	diff <(grep . README.md-*.c) <(sed 1d "$KPOOL_TOP/ulib/examples/hello.c" | grep .)
}

the_tutorials_programs_count_lines() {
	local sample

	extract c
	seq 7 >seven
	for sample in $(grep -l '^int main' tutorial.md-*.c || echo none); do
		cc -I"$KPOOL_TOP/ulib/include" -o count "$sample" -L"$KPOOL_BUILD" -lkpool
		expect_eq 'seven: 7' "$(LD_LIBRARY_PATH=$KPOOL_BUILD ./count <<<seven)"
	done
}

every_configuration_file_is_accepted() {
	local sample

	extract ini
	for sample in *.ini "$KPOOL_TOP/tools/packaging/kpool.conf"; do
		"$KPOOL_BUILD/kpoolctl" apply --dry-run "$sample"
	done
}

every_link_leads_to_a_file() {
	local page link

	for page in "$KPOOL_TOP"/README.md "$KPOOL_TOP"/docs/*.md; do
		while read -r link; do
			[[ -f ${page%/*}/$link ]] || fail "$page links to $link"
		done < <(sed -E '/^`{3}/,//d' "$page" | grep -oP '\]\(\K[^)#]+' || true)
	done
}

tap_run every_c_sample_compiles every_cxx_sample_compiles \
	the_readmes_sample_is_the_example_that_the_tests_run the_tutorials_programs_count_lines \
	every_configuration_file_is_accepted every_link_leads_to_a_file
