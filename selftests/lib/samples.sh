# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# The code in the README and in docs/, for tests that use tap.sh.

# extract LANGUAGE: writes each sample to PAGE-LINE.LANGUAGE.
extract() {
	awk -v language="$1" '
		/^```$/ { file = "" }
		file { print >file }
		$0 == "```" language { file = FILENAME "-" FNR "." language; sub(/.*\//, "", file) }
	' "$KPOOL_TOP"/README.md "$KPOOL_TOP"/docs/*.md
}
