# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Reshapes pages of docs/ into one manual page. Variables: name, summary.
# Links become their text, and tables become lists, which fit a terminal of any width.

BEGIN { print "# NAME\n\n" name " - " summary }

FNR == 1 { print "\n" toupper($0); next }

{
	while (match($0, /\[[^]]*\]\([^)]*\)/)) {
		text = substr($0, RSTART + 1, RLENGTH)
		$0 = substr($0, 1, RSTART - 1) substr(text, 1, index(text, "]") - 1) \
		     substr($0, RSTART + RLENGTH)
	}
}

!/^\|/ { rows = 0; print; next }

++rows == 1 { split($0, heads, / *\| */) }

rows > 2 {
	cells = split($0, cell, / *\| */) - 1
	printf "%s\n:", cell[2]
	for (i = 3; i <= cells; i++) {
		if (cell[i] != "")
			printf " %s%s%s", (cells > 3 ? "*" heads[i] ":* " : ""), cell[i],
			       (i < cells ? ";" : "")
	}
	print "\n"
}
