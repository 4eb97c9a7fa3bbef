#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# <kpool.hpp> and the example service in C++, built against an installation.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

# start_service DEADLINE_MS: sets pid and port.
start_service() {
	coproc "$prefix/quotes/quotes" "$1"
	pid=$COPROC_PID
	trap 'kill -KILL "$pid" 2>/dev/null || true' EXIT
	read -r port <&"${COPROC[0]}"
}

the_service_answers_each_connection_in_order() {
	start_service 60000
	exec 3<>"/dev/tcp/127.0.0.1/$port" 4<>"/dev/tcp/127.0.0.1/$port"
	printf '%s\n' 40 0 20 >&3
	echo 1 >&4
	expect_eq '1 101' "$(head -n 1 <&4)"
	expect_eq $'1 140\n2 100\n3 120' "$(head -n 3 <&3)"
}

a_request_ends_at_its_deadline() {
	start_service 20
	exec 3<>"/dev/tcp/127.0.0.1/$port"
	printf '%s\n' 3600000 3600000 >&3
	expect_eq $'1 timeout\n2 timeout' "$(timeout 60 head -n 2 <&3)"
}

sigterm_lets_accepted_requests_finish() {
	start_service 60000
	exec 3<>"/dev/tcp/127.0.0.1/$port"
	# One write, which the service has read whole by the first answer.
	{ echo 0 && yes 30 | head -n 10; } >requests
	cat requests >&3
	read -r first <&3
	kill -TERM "$pid"
	expect_eq '1 100' "$first"
	expect_eq "$(seq -f '%g 130' 2 11)" "$(cat <&3)"
	wait "$pid"
}

build() {
	local flags=(-Wall -Wextra -pedantic -Werror -pthread -I"$prefix/include")

	make -s -j"$(nproc)" -C "$KPOOL_TOP" install-libkpool PREFIX="$prefix" &&
		cmake -S "$KPOOL_TOP/ulib/examples/quotes" -B "$prefix/quotes" \
			-DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CXX_FLAGS="${flags[*]::4}" &&
		cmake --build "$prefix/quotes" &&
		c++ -std=c++17 "${flags[@]}" -fsyntax-only "$KPOOL_TOP/selftests/host/cxx.cc" &&
		c++ -std=c++20 "${flags[@]}" -fsanitize=address,undefined -fno-sanitize-recover=all \
			-o "$prefix/cxx" "$KPOOL_TOP/selftests/host/cxx.cc" \
			-L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lkpool
}

unset SANITIZE O CC
prefix=$(mktemp -d --tmpdir kpool-prefix.XXXXXX)
trap 'rm -rf "$prefix"' EXIT
build >/dev/null || exit

mapfile -t cases < <("$prefix/cxx")
for name in "${cases[@]}"; do
	eval "$name() { timeout 120 '$prefix/cxx' $name; }"
done
tap_run "${cases[@]}" the_service_answers_each_connection_in_order a_request_ends_at_its_deadline \
	sigterm_lets_accepted_requests_finish
