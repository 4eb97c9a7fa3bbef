#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The examples hello, walk and incidents do what they say.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

examples=$KPOOL_BUILD/examples
[[ ! -w /dev/kpool ]] || export KPOOL_ENGINE=kernel

hello_greets() {
	expect_status 0 "$examples/hello"
	expect_eq 'hello, world' "$(<out)"
}

# Wider than the queue, and deeper than caller-run tasks may nest.
walk_counts_a_whole_tree() {
	local deep

	deep=tree/$(printf 'd/%.0s' {1..200})
	mkdir -p tree/{1..100}/{a,b} "$deep"
	printf 12345 | tee tree/{1..100}/a/file >"$deep/file"
	ln -s .. tree/loop
	mkfifo tree/fifo
	expect_status 0 "$examples/walk" tree
	expect_eq '501 directories, 101 files, 505 bytes' "$(<out)"
}

walk_names_what_it_cannot_read_as_plain_text() {
	expect_status 1 "$examples/walk" $'gone\e[2J'
	expect_eq "walk: cannot read 'gone?[2J': No such file or directory" "$(<err)"
}

one_live_change_cures_each_incident() {
	expect_status 0 "$examples/incidents"
	expect_match '^too-small: .*
  before: 10 refused, 4 queued, 0 served; 2 of at most 2 workers
  cure:   kpool_resize.*
  after:  0 refused, 4 queued, 0 served; 12 of at most 16 workers
  end: .* 16 accepted, 16 served
long-queue: .*
  before: 0 refused, 14 queued, 0 served; 2 of at most 16 workers
  cure:   kpool_set_growth.*
  after:  0 refused, 0 queued, 14 served; [0-9]+ of at most 16 workers
  end: .* 16 accepted, 16 served$' "$(<out)"
}

# holds INCIDENT ACCEPTED
holds() {
	local pid input

	mkfifo input
	"$examples/incidents" --hold "$1" <input >output &
	pid=$!
	exec {input}>input
	wait_until test -s output
	expect_match "^$1@[[:alnum:]-]+\$" "$(<output)"
	exec {input}>&-
	wait "$pid"
	expect_match " $2 accepted, $2 served\$" "$(<output)"
	rm input output
}

an_incident_is_held_until_the_input_ends() {
	holds too-small 6
	holds long-queue 16
}

an_unknown_incident_is_refused() {
	expect_status 2 "$examples/incidents" --hold fire
	expect_match 'too-small\|long-queue' "$(<err)"
}

tap_run hello_greets walk_counts_a_whole_tree walk_names_what_it_cannot_read_as_plain_text \
	one_live_change_cures_each_incident an_incident_is_held_until_the_input_ends \
	an_unknown_incident_is_refused
