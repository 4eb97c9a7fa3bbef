# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Reads abidw's XML, and prints each fact that a compiled program relies on, one to a line.
# A later version must still have them all.

function value(key) {
	if (!match($0, " " key "='[^']*'"))
		return ""
	return substr($0, RSTART + length(key) + 3, RLENGTH - length(key) - 4)
}

# A type may be described after its use, so a fact holds "@ID" until the end.
function type() { return " @" value("type-id") }
function fact(text) { facts[text] }

function spelled(text,    id) {
	while (match(text, /@[0-9a-f]+/)) {
		id = substr(text, RSTART + 1, RLENGTH - 1)
		text = substr(text, 1, RSTART - 1) types[id] substr(text, RSTART + RLENGTH)
	}
	return text
}

BEGIN {
	may_grow = "^kpool_(config|info|rules|label|worker)$"
	# Programs make room for these, and leave them alone.
	private = "^kpool_(task_private|link|spinlock)\\.|^kpool_future\\.[^t]|\\.(pad|reserved)$"
}

/<(type|typedef|enum|class|union)-decl / { types[value("id")] = value("name") }
/<qualified-type-def / { types[value("id")] = "@" value("type-id") }
/<pointer-type-def / { types[value("id")] = "@" value("type-id") "*" }
/<array-type-def / { types[value("id")] = "@" value("type-id") "[" value("size-in-bits") "]" }

/<elf-symbol / { fact("symbol " value("name") " " value("version")) }
/<enumerator / && value("name") ~ /^KPOOL_/ && value("name") !~ /^KPOOL_NR_/ {
	fact("enumerator " value("name") " " value("value"))
}

/<(class|union)-decl / && !/\/>$/ {
	struct = value("name") ~ /^kpool_/ ? value("name") : ""
	if (struct != "" && struct !~ may_grow)
		fact("size " struct " " value("size-in-bits"))
}
/<\/(class|union)-decl>/ { struct = "" }
/<data-member / { offset = value("layout-offset-in-bits") }
/<var-decl / && struct != "" && struct "." value("name") !~ private {
	fact("member " struct "." value("name") " " offset type())
	if (value("name") == "")
		unions[struct, offset] = value("type-id")
}

# The members of a union without a name count as those of the struct around it.
/<union-decl / { union = value("id") }
/<\/union-decl>/ { union = "" }
/<var-decl / && union != "" { members[union, value("name")] = type() }

/<function-(decl|type) / { call = value("name"); id = value("id"); signature = "" }
/<(parameter|return) / { signature = signature type() }
/<\/function-type>/ { types[id] = "(" signature " )" }
/<\/function-decl>/ && call ~ /^kpool_/ { fact("call " call signature) }

END {
	for (key in unions) {
		split(key, place, SUBSEP)
		for (other in members) {
			split(other, member, SUBSEP)
			if (member[1] == unions[key] && place[1] "." member[2] !~ private)
				fact("member " place[1] "." member[2] " " place[2] members[other])
		}
	}
	for (text in facts)
		print spelled(text)
}
