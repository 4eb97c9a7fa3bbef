# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Writes DIR/NAME.md for each kernel-doc comment of the headers, in the shape of a manual page.
# Variables: dir.

function markdown(text,    marked) {
	gsub(/[\\*_<\[]/, "\\\\&", text)
	while (match(text, /@[a-z]([a-z0-9]|\\_)*/)) {
		marked = marked substr(text, 1, RSTART - 1) "*" substr(text, RSTART + 1, RLENGTH - 1) "*"
		text = substr(text, RSTART + RLENGTH)
	}
	return marked text
}

function write_page(    page, library) {
	page = dir "/" name ".md"
	library = FILENAME ~ /kpool-ops/ ? "kpool-ops" : "kpool"
	printf "# NAME\n\n%s - %s\n\n", markdown(name), summary >page
	printf "# SYNOPSIS\n\n```\n#include <%s.h>\n\n%s```\n\n", library, declaration >page
	printf "Build with `pkg-config --cflags --libs %s`.\n\n", library >page
	printf "# DESCRIPTION\n\n%s.\n%s\n\n# SEE ALSO\n\n**kpool**(7)\n", summary, body >page
	close(page)
}

/^\/\*\*$/ { part = "title"; body = declaration = ""; next }

part == "title" {
	while (!/\.$/ && (getline more) > 0)
		$0 = $0 " " substr(more, 4)
	name = $2 == "struct" ? $3 : $2
	sub(/\(\)$/, "", name)
	summary = markdown(substr($0, index($0, " - ") + 3))
	sub(/\.$/, "", summary)
	part = "body"
	next
}

part == "body" && /^ \*\/$/ { part = "declaration"; next }

part == "body" {
	sub(/^ \*[ \t]?/, "")
	if (/^@[a-z_0-9]+: /)
		body = body "\n" markdown(substr($1, 1, length($1) - 1)) "\n:" \
		       markdown(substr($0, length($1) + 1)) "\n"
	else if (sub(/^Return: /, ""))
		body = body "# RETURN VALUE\n\n" markdown($0) "\n"
	else
		body = body markdown($0) "\n"
	next
}

part == "declaration" {
	declaration = declaration $0 "\n"
	if (/^};$/ || (/;$/ && declaration !~ /^struct [a-z_]+ {/)) {
		write_page()
		part = ""
	}
}
