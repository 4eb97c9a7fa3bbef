#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Every kernel test trusts tools/vm to pass results on and to notice failures. Runs on the host;
# its arguments go to tools/vm.
# shellcheck disable=SC2016,SC2317 # the guest expands its scripts; tests are called by name
set -u

vm=("$(realpath "$(dirname "$0")/../tools/vm")" "$@")
scratch=$(mktemp -d /tmp/kpool-test.XXXXXX) || exit
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

# exits_with STATUS ARG...: leaves the VM's output in the files out and err.
exits_with() {
	"${vm[@]}" "${@:2}" >out 2>err
	(($? == $1))
}

passes_arguments_output_and_status() {
	local words=('' 'two words' "it's" '$HOME *' $'line\nbreak\r' $'\xff')

	head -c 1M /dev/urandom >data
	exits_with 42 -- sh -c 'cat data; printf "%s|" "$@" >/dev/stderr; sleep 1h & exit 42' \
		sh "${words[@]}" &&
		cmp data out && printf '%s|' "${words[@]}" | cmp - err
}

leaves_the_host_alone() {
	echo before >kept
	exits_with 0 -- sh -ec 'test -d /sys/module/kpool; echo after >>kept; touch new; cat kept' &&
		[[ $(<out) == $'before\nafter' && $(<kept) == before && ! -e new ]]
}

fails_on_a_kernel_report() {
	exits_with 125 -- sh -c 'echo "<4>WARNING: planted" >/dev/kmsg' && grep -q planted err
}

fails_on_a_crash() {
	exits_with 125 -- sh -c 'echo c >/proc/sysrq-trigger' && grep -q 'Kernel panic' err
}

fails_on_a_timeout() {
	exits_with 124 --timeout 1 -- sleep 1h && grep -q 'timed out' err
}

tests=(passes_arguments_output_and_status leaves_the_host_alone
       fails_on_a_kernel_report fails_on_a_crash fails_on_a_timeout)
echo "TAP version 13"
echo "1..${#tests[@]}"
failed=0
for i in "${!tests[@]}"; do
	if "${tests[i]}"; then
		echo "ok $((i + 1)) - ${tests[i]}"
	else
		sed 's/^/# /' err
		echo "not ok $((i + 1)) - ${tests[i]}"
		failed=1
	fi
done
exit $failed
