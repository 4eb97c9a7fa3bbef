# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# TAP for tests in bash. A case is a function, named for its promise:
#
#	. "$(dirname "$0")/../lib/tap.sh"
#
#	refuses_an_unknown_verb() {
#		expect_status 2 "$KPOOL_BUILD/kpoolctl" frobnicate
#		expect_match frobnicate "$(<err)"
#	}
#
#	tap_run refuses_an_unknown_verb

# shellcheck disable=SC2034 # for the tests
KPOOL_TOP=$(realpath "${BASH_SOURCE[0]%/*}/../..")
KPOOL_BUILD=${KPOOL_BUILD:-$KPOOL_TOP/build}

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

# expect_eq EXPECTED SEEN
expect_eq() {
	[[ $1 == "$2" ]] || fail "expected: $1" "but got:  $2"
}

# expect_match EXTENDED_REGEX TEXT
expect_match() {
	[[ $2 =~ $1 ]] || fail "expected a match for: $1" "but got: $2"
}

# expect_status STATUS COMMAND...: leaves the command's output in the files out and err.
expect_status() {
	local status=0

	"${@:2}" >out 2>err || status=$?
	((status == $1)) || fail "'${*:2}' exited with $status, not $1" "$(tail -n 20 out err)"
}

# wait_until COMMAND...: polls for a state that has no event of its own.
wait_until() {
	local deadline=$((SECONDS + 60))

	until "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*"
		sleep 0.02
	done
}

# tap_run CASE...: runs each under "set -e" in a subshell and an empty directory, where it may set
# an EXIT trap, and then exits. Mind that "set -e" ignores "! COMMAND" and the left side of "&&".
tap_run() {
	local name number=0 failed=0 scratch status

	set +e
	scratch=$(mktemp -d --tmpdir kpool-test.XXXXXX) || exit
	chmod 755 "$scratch"
	printf 'TAP version 13\n1..%d\n' $#
	for name; do
		number=$((number + 1))
		mkdir "$scratch/$number"
		# Not as a condition, where bash would ignore "set -e".
		(
			set -eE
			trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
			cd "$scratch/$number"
			"$name"
		) >"$scratch/log" 2>&1
		status=$?
		if ((status)); then
			failed=1
			awk '{ print "# " $0 }' "$scratch/log"
			printf 'not '
		fi
		echo "ok $number $name"
	done
	rm -rf "$scratch"
	exit $failed
}
