#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# kpoolctl serve, the rules and the dashboard, as a real Prometheus sees them.
# shellcheck disable=SC2317 # the cases are called by name
# shellcheck source=selftests/lib/subject.sh
. "$(dirname "$0")/../lib/subject.sh"

PATH+=:$("$KPOOL_TOP/tools/prometheus") || exit
readonly RULES=$KPOOL_TOP/tools/monitoring/rules.yml
readonly DASHBOARD=$KPOOL_TOP/tools/monitoring/dashboard.json

fetch() {
	curl --silent --show-error --noproxy '*' --max-time 60 "$@"
}

status_of() {
	fetch --output body --write-out '%{http_code}' "$@"
}

the_server_only_reads_and_only_on_loopback() {
	subject t-web
	start_server
	expect_match '^http://127.0.0.1:([0-9]+)/metrics$' "$url"
	local port=${BASH_REMATCH[1]}

	grep -q " 0100007F:$(printf %04X "$port") 00000000:0000 0A " /proc/net/tcp
	expect_eq 200 "$(status_of "$url")"
	grep -qx "kpool_up{pool=\"t-web\",name=\"t-web\"} 1" body
	expect_eq 200 "$(status_of --header 'Accept-Encoding: br, gzip;q=0.5' "$url")"
	gunzip <body | grep -c '^kpool_up'
	expect_eq 200 "$(status_of --header 'Accept-Encoding: gzip;q=0' "$url")"
	grep -q '^kpool_up' body
	expect_eq 200 "$(status_of --head "$url")"
	expect_match 'Content-Type: text/plain; version=0.0.4' "$(<body)"
	expect_eq 405 "$(status_of --data max_size=9 "$url")"
	expect_eq 404 "$(status_of "${url%metrics}other")"

	expect_status 1 timeout 60 kpoolctl serve --port "$port"
	expect_match "cannot listen on 127.0.0.1 port $port: Address already in use" "$(<err)"
	expect_status 2 timeout 60 kpoolctl serve --port 65536
	expect_match "the port '65536' is not a number from 0 to 65535" "$(<err)"
	expect_status 2 timeout 60 kpoolctl serve --port 0 --address 'no where'
	expect_match "'no where' is not an address" "$(<err)"
	end "$pid"
}

promtool_accepts_the_metrics_and_the_rules() {
	subject -l job -l $'"\n\\\e\xff' t-web queue_capacity=unbounded
	kpoolctl metrics >text
	grep -q _bucket text
	promtool check metrics <text
	kpoolctl metrics --per-label | promtool check metrics
	promtool check rules "$RULES"
}

# A rule that names no real metric is valid, and never fires.
the_rules_name_real_metrics() {
	subject t-web
	kpoolctl metrics | grep -o '^kpool_[a-z_]*' | sort -u >real
	grep -o 'kpool_[a-z_]*' "$RULES" | sort -u >named
	expect_eq '' "$(comm -13 real named)"
}

start_prometheus() {
	local target=${url#http://}

	# The rules as they are shipped, but for their minutes of patience.
	sed '/^ *for:/d' "$RULES" >rules.yml
	cat >prometheus.yml <<-EOF
	global: {scrape_interval: 1s, evaluation_interval: 1s}
	rule_files: [rules.yml]
	scrape_configs: [{job_name: kpool, static_configs: [{targets: ["${target%/*}"]}]}]
	EOF
	background prometheus prometheus --config.file=prometheus.yml --storage.tsdb.path=data \
		--web.listen-address=127.0.0.1:0
	wait_until grep -q 'Server is ready' prometheus.err
	wait_until grep -q 'Listening on' prometheus.err
	api=http://$(sed -n 's/.*"Listening on" address=//p' prometheus.err)/api/v1
}

# has_data QUERY: a quantile of nothing is NaN, which is no data.
has_data() {
	fetch --data-urlencode "query=$1" "$api/query" |
		jq -e '.data.result // [] | any(.value[1] != "NaN")' >/dev/null
}

# shellcheck disable=SC2016 # Grafana's variables
dashboard_queries() {
	jq -r '.panels[].targets[].expr, (.templating.list[] | select(.type == "query").query)' \
		"$DASHBOARD" | sed -e 's/\$__rate_interval/1m/g; s/\$\(instance\|name\)/.*/g' \
		-e 's/^label_values(\(.*\), \(.*\))$/count by (\2) (\1)/'
}

prometheus_fills_the_dashboard_and_fires_on_saturation() {
	local firing='ALERTS{alertname="KpoolSaturated",alertstate="firing"' queries query

	subject -t -l $'"\n\\\e\xff' t-healthy
	subject -s 5 t-saturated core_size=2
	start_server
	start_prometheus

	wait_until has_data "$firing,pool=\"t-saturated\"}"
	mapfile -t queries < <(dashboard_queries)
	((${#queries[@]} > $(jq '.panels | length' "$DASHBOARD")))
	for query in "${queries[@]}"; do
		wait_until has_data "$query"
	done
	has_data 'absent(ALERTS{name="t-healthy"})'
	expect_eq '["ok"]' "$(fetch "$api/rules" | jq -c '[.data.groups[].rules[].health] | unique')"

	kpoolctl set "$pool" core_size=8 max_size=8
	wait_until has_data "absent($firing,pool=\"t-saturated\"})"
}

# Prints the one value of a query.
value_of() {
	fetch --data-urlencode "query=$1" "$api/query" | jq -er '.data.result[0].value[1]'
}

# The truth is the pool's own quantile, which is exact to 6%, so a loaded machine moves both.
quantile_is_close() {
	local query truth

	query=$(dashboard_queries | grep -F "histogram_quantile(0.$1," | grep -m 1 task_run_seconds)
	truth=$(kpoolctl show --json t-steady | jq ".pools[0].labels[0].run_ns.p$2 / 1e9")
	value_of "$query" | awk -v truth="$truth" '
		$1 ~ /^0/ { close_enough = truth > 0.28 && $1 > 0.75 * truth && $1 < 1.25 * truth }
		END { exit !close_enough }'
}

run_steadily() {
	exec "$KPOOL_BUILD/examples/busy" -n t-steady -e 100 -r 300 core_size=8 max_size=8 <>input
}

steady_program() {
	[[ -p input ]] || mkfifo input
	background steady run_steadily
	program=$pid
	wait_until has_data "kpool_pid == $pid and on (pool) kpool_task_runs_total{label=\"upload\"} > 0"
}

series_ever_seen() {
	fetch --get --data-urlencode 'match[]={name="t-steady",__name__=~"kpool_.*"}' "$api/series" |
		jq -e '.data | length | select(. > 200)'
}

quantiles_are_close_and_a_restart_keeps_the_series() {
	local vanished='ALERTS{alertname="KpoolVanished",name="t-steady"}' series

	start_server
	start_prometheus
	steady_program
	wait_until quantile_is_close 5 50
	wait_until quantile_is_close 99 99
	series=$(series_ever_seen)
	has_data "absent($vanished)"

	kill -KILL "$program"
	wait_until has_data "$vanished"
	steady_program
	expect_eq "$series" "$(series_ever_seen)"
	wait_until has_data "absent($vanished)"
}

tap_run the_server_only_reads_and_only_on_loopback promtool_accepts_the_metrics_and_the_rules \
	the_rules_name_real_metrics prometheus_fills_the_dashboard_and_fires_on_saturation \
	quantiles_are_close_and_a_restart_keeps_the_series
