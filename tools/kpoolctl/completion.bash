# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Completion for kpoolctl. Commands, options, pools and keys are asked of the program itself.

_kpoolctl_pools() {
	"$1" list 2>/dev/null | awk 'NR > 1 { print $1; sub(/@.*/, "", $1); print $1 }'
}

_kpoolctl_keys() {
	"$1" show "$2" 2>/dev/null | awk '!NF { on = 0 } on { print $1 "=" } $1 == "SETTING" { on = 1 }'
}

_kpoolctl() {
	local program=$1 typed=${COMP_LINE:0:COMP_POINT} words word offer

	# COMP_WORDS is split at @ and = too.
	read -ra words <<<"$typed"
	[[ $typed != *' ' ]] || words+=('')
	word=${words[-1]}
	COMPREPLY=()
	while read -r offer; do
		[[ $offer != "$word"* ]] || COMPREPLY+=("${offer:${#word}-${#2}}")
	done < <(
		case ${#words[@]}:${words[1]}:$word in
		2:*) "$program" --help | awk '/^  [a-z]+  / { print $1 }' ;;
		*:*:-*) "$program" "${words[1]}" --help | grep -o -- '--[a-z][a-z0-9-]*' | sort -u ;;
		*:hash:* | *:run:* | *:apply:*) ;;
		3:set:*) _kpoolctl_pools "$program" ;;
		*:set:*) _kpoolctl_keys "$program" "${words[2]}" ;;
		*) _kpoolctl_pools "$program" ;;
		esac
	)
	[[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
	return 0
}

complete -o default -F _kpoolctl kpoolctl
