#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl's help, and what it says about a command line that is wrong.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/kpoolctl.sh
. "$(dirname "$0")/../lib/kpoolctl.sh"

# refused PATTERN ARGUMENT...
refused() {
	expect_status 2 kpoolctl "${@:2}"
	expect_match "^kpoolctl: $1" "$(<err)"
	expect_eq '' "$(<out)"
}

every_command_has_help_with_examples() {
	local command

	for command in list top show doctor stack watch set reset apply interrupt shutdown metrics \
		serve hash; do
		expect_match "  $command +[A-Z]" "$(kpoolctl --help)"
		expect_status 0 kpoolctl "$command" --help
		expect_match "^usage: kpoolctl $command .*Examples:.  kpoolctl $command" "$(<out)"
	done
	expect_eq list "$(kpoolctl --help | awk '/^  / { print $1; exit }')"
	expect_match '^kpoolctl [0-9]+\.[0-9]+\.[0-9]+$' "$(kpoolctl --version)"
}

mistakes_in_the_command_line_are_named() {
	refused 'a command is missing'
	refused "unknown command 'frob.x1b'; see 'kpoolctl --help'" $'frob\e'
	refused "unknown option '--jsn'; see 'kpoolctl list --help'" list --jsn
	refused "unknown option '-x'" list --json -xy
	refused "option '--core' needs a value" hash --core
	refused "the pool's name is missing" show
	refused "unexpected argument 'two'" shutdown one two
	refused "--for needs a time .*, not 'soon'" doctor --for soon
	refused "--sort takes alerts, .*, not 'size'" list --sort size
	refused "'12:x' is not a worker's thread id" interrupt web 12:x
}

bad_pool_options_are_named() {
	refused "there is no engine 'steam'" hash --engine steam
	refused '.*8.*4' hash --core 8 --max 4
	refused '.*many' hash --core many
	refused '.*max.* 0' hash --max 0
	refused ".*a new pool, not 'system'" hash --pool system --core 2
}

bad_settings_are_named() {
	refused "the pool's name is missing" set core_size=1
	refused 'KEY=VALUE is missing' set system
	refused "'core_size' is not KEY=VALUE" set system core_size
	refused "there is no setting 'size'; use one of core_size, max_size, " set system size=1
	refused '.*core_size.*-1' set system core_size=-1
	refused 'core_size is given twice' set system core_size=1 CORE_SIZE=2
}

# The only promise here that depends on the machine.
operator_commands_say_what_is_missing() {
	local cause="no pool matches 'absent'" command

	[[ -d /sys/class/kpool ]] || cause='the kpool module is not loaded'
	for command in 'show absent' 'set absent core_size=1' 'shutdown absent' 'hash --pool absent'; do
		# shellcheck disable=SC2086 # several words
		expect_status 1 kpoolctl $command
		expect_match "$cause" "$(<err)"
	done
}

the_kernel_engine_is_never_replaced_when_asked_for() {
	prepare_ordinary_user
	if "${ordinary[@]}" test -w /dev/kpool; then
		expect_status 0 "${ordinary[@]}" ./kpoolctl hash --verbose --engine kernel /dev/null
		expect_match 'kernel engine' "$(<err)"
	else
		expect_status 1 "${ordinary[@]}" ./kpoolctl hash --engine kernel /dev/null
		expect_match 'cannot create a pool: .*/dev/kpool' "$(<err)"
	fi
}

tap_run every_command_has_help_with_examples mistakes_in_the_command_line_are_named \
	bad_pool_options_are_named bad_settings_are_named operator_commands_say_what_is_missing \
	the_kernel_engine_is_never_replaced_when_asked_for
