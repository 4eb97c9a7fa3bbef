#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl hash on a terminal, and when it is told to stop.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/kpoolctl.sh
. "$(dirname "$0")/../lib/kpoolctl.sh"

has_lines() {
	[[ -e $1 ]] && (($(wc -l <"$1") == $2))
}

# on_terminal COMMAND: bg.out gets the screen, and descriptor 3 is the keyboard.
on_terminal() {
	mkfifo keyboard
	exec 3<>keyboard
	# shellcheck disable=SC2016 # the inner shell expands it
	start SHELL=/bin/sh sh -c 'exec script -qefc "$1" /dev/null <keyboard' sh "exec $1"
}

# What stays on a terminal's lines once carriage returns have had their effect.
screen() {
	perl -ne 'chomp; my $line = ""; substr($line, 0, length) = $_ for split /\r/;
		  $line =~ s/ +$//; print "$line\n" if length $line' bg.out
}

progress_shows_on_a_terminal_and_leaves_no_trace() {
	make_gates gate
	touch a z
	on_terminal 'kpoolctl hash a gate missing z'
	wait_until grep -q '1 hashed, 0.0 MiB, 1 in flight' bg.out
	open_gates gate
	expect_exit 1
	expect_match "^$(sha256sum a).[0-9a-f]{64}  gate.kpoolctl: [^0-9]*$(sha256sum z)\$" "$(screen)"
}

ctrl_c_keeps_the_finished_lines() {
	make_tree tree 50
	make_gates gate
	on_terminal 'kpoolctl hash tree gate tree >digests'
	wait_until has_lines digests 50
	wait_until grep -q 'in flight' bg.out
	printf '\3' >&3
	expect_exit 130
	reference tree | cmp - digests
}

# The shell gives 130 for exit(130) too; xargs tells the two apart.
sigint_stops_the_pool_and_then_kills() {
	touch a
	make_gates gate
	echo a gate >arguments
	start xargs -a arguments sh -c 'echo $$ >child && exec kpoolctl hash --verbose "$@"' sh
	wait_until test -s bg.out
	wait_until grep -q pool_size bg.err
	kill -INT "$(<child)"
	expect_exit 125
	expect_match 'STOP.*TERMINATED.*files 1,.*terminated by signal 2' "$(<bg.err)"
}

sigterm_ends_the_wait_for_a_silent_fifo() {
	touch a
	mkfifo fifo
	start kpoolctl hash a fifo
	wait_until test -s bg.out
	kill -TERM "$pid"
	expect_exit 143
	expect_eq "$(sha256sum a)" "$(cat bg.out bg.err)"
}

is_stuck_writing() {
	[[ $(<"/proc/$pid/wchan") == *pipe_write ]]
}

sigint_leaves_whole_lines_in_a_full_pipe() {
	make_tree tree 1200
	mkfifo bg.out
	start kpoolctl hash tree
	exec 3<bg.out
	wait_until is_stuck_writing
	kill -INT "$pid"
	expect_exit 130
	cat <&3 >out
	[[ -s out ]]
	reference tree >expected
	head -n "$(wc -l <out)" expected | cmp - out
}

a_closed_pipe_ends_it_quietly() {
	mkfifo bg.out fifo
	start kpoolctl hash fifo
	: <bg.out
	end_stream fifo
	expect_exit 141
	expect_eq '' "$(<bg.err)"
}

an_ignored_signal_stays_ignored() {
	touch a
	mkfifo fifo
	start nohup kpoolctl hash a fifo
	wait_until test -s bg.out
	kill -HUP "$pid"
	end_stream fifo
	expect_exit 0
}

tap_run progress_shows_on_a_terminal_and_leaves_no_trace ctrl_c_keeps_the_finished_lines \
	sigint_stops_the_pool_and_then_kills sigterm_ends_the_wait_for_a_silent_fifo \
	sigint_leaves_whole_lines_in_a_full_pipe a_closed_pipe_ends_it_quietly \
	an_ignored_signal_stays_ignored
