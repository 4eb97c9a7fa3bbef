# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Code in bold, ragged lines without hyphenation, and a NAME section that whatis can read.
s/\\fC/\\fB/g
s/^\.TH.*/&\n.nr HY 0\n.ds AD l\n.ad l/
/^\.SH$/ {
	N
	s/\n/ /
}
/^\.SH NAME$/ {
	N
	N
	s/\n\.LP//
	s/ - / \\- /
}
