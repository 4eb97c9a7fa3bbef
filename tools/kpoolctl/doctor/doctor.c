// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl doctor */
#include <sys/param.h>

#include "checks.h"

#define DEFAULT_TOO_LONG_NS (120 * NSEC_PER_SEC)

struct visit {
	const char *pattern;
	int64_t too_long_ns; /* 0 to go by each pool's alert_stuck_ms */
	struct notes notes;
	json_t *marks; /* the next notes */
	json_t *findings;
};

/* The order matters: each check may assume that those before it have found nothing. */
static void check_flow(const struct patient *p, bool stuck)
{
	unsigned int symptoms = find_symptoms(p);

	if (stuck && has_stalled(p->evidence)) {
		/* Tasks may wait for others that are still queued. A deadlock is not like that. */
		if (!has_cause(p->findings, "deadlock") && !check_last_resize(p, symptoms))
			check_unreachable(p, symptoms);
		return;
	}
	if (check_last_resize(p, symptoms) || check_unreachable(p, symptoms) ||
	    (symptoms && check_stall(p)) || check_size(p, symptoms) || check_timers(p))
		return;
	check_bursts(p);
}

static void diagnose(struct visit *visit, struct evidence *evidence)
{
	struct view *view = &evidence->last.view;
	struct patient p = {
		.evidence = evidence,
		.view = view,
		.stats = &view->stats,
		.too_long_ns = visit->too_long_ns		   ?:
				       view->config.alert_stuck_ns ?:
								     DEFAULT_TOO_LONG_NS,
		.findings = must(json_array()),
	};
	bool stuck;

	if (view->stats.longest_run_ns >= MIN(observed_ns(evidence), p.too_long_ns))
		name_functions(view);
	read_history(evidence, &visit->notes, &p.history);
	stuck = check_stuck(&p);
	/* A pool that is shut down rejects on purpose, and will not need more workers. */
	if (view->stats.state == KPOOL_RUNNING)
		check_flow(&p, stuck);
	if (json_array_size(p.findings))
		mark_visit(evidence, visit->marks);
	must(json_array_extend(visit->findings, p.findings) ? NULL : p.findings);
	json_decref(p.findings);
	free_history(&p.history);
}

/* Returns false if the pool cannot be read. Under a glob, other users' are none of our business. */
static bool examine(struct visit *visit, const char *name, struct evidence *evidence)
{
	const struct view *view = &evidence->last.view;

	if (is_silent(view)) {
		explain_silence(visit->findings, name, view);
	} else if (!view->err) {
		diagnose(visit, evidence);
	} else if (!is_gone(name, view->err) &&
		   !(is_glob(visit->pattern) && is_forbidden(view->err))) {
		say_cannot_open(name, view->err);
		return false;
	}
	return true;
}

static bool examine_all(struct visit *visit, const struct pool_names *names, int64_t span_ns)
{
	struct evidence *evidence = gather_evidence(names, span_ns);
	bool read = true;

	open_notes("visits", &visit->notes);
	visit->marks = recent_marks(&visit->notes);
	for (size_t i = 0; i < names->count; i++)
		read &= examine(visit, names->name[i], &evidence[i]);
	/* If this fails, the next visit still has the pools' events to go by. */
	save_notes(&visit->notes, visit->marks);
	json_decref(visit->marks);
	close_notes(&visit->notes);
	free_evidence(evidence, names->count);
	return read;
}

/* Frees @findings, and returns whether all is well. */
static bool report(json_t *findings, bool json)
{
	const json_t *finding;
	bool well = true;
	size_t i;

	json_array_foreach(findings, i, finding)
	{
		well &= !is_problem(finding);
		if (!json)
			print_finding(finding);
	}
	if (json)
		print_json(json_pack("{sO}", "findings", findings));
	json_decref(findings);
	return well;
}

static int doctor(int argc, char **argv)
{
	static const struct option options[] = {
		{ "for", required_argument, NULL, 'f' },
		{ "long", required_argument, NULL, 'l' },
		{ "json", no_argument, NULL, 'j' },
		{ HELP_OPTION },
		{},
	};
	int64_t span_ns = NSEC_PER_SEC;
	struct visit visit = {};
	struct pool_names names;
	bool json = false, well;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'f')
			span_ns = parse_time("--for", optarg);
		else if (option == 'l')
			visit.too_long_ns = parse_time("--long", optarg);
		else
			json = true;
	}
	visit.pattern = optional_pattern(argc, argv);
	if (!(optind < argc ? find_namesakes : match_pools)(visit.pattern, &names))
		return EXIT_FAILURE;

	visit.findings = must(json_array());
	well = examine_all(&visit, &names, span_ns);
	well &= report(visit.findings, json);
	free_pool_names(&names);
	return well ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command doctor_command = {
	.name = "doctor",
	.synopsis = "[--for TIME] [--long TIME] [--json] [PATTERN]",
	.summary = "Say what ails each pool, and which command cures it.",
	.help = "It changes no pool. It exits with 0 if nothing needs doing. Run it again after a\n"
		"cure: it measures whether that helped, and says so if the cure is to go back.\n"
		"\n"
		"  --for TIME   how long to observe (1s); choose several times a task's run time\n"
		"  --long TIME  a task that has run this long is stuck (the pool's alert_stuck_ms)\n"
		"  --json       print the findings and cures for scripts\n"
		"\n"
		"Examples:\n"
		"  kpoolctl doctor\n"
		"  kpoolctl doctor --for 30s ingest\n",
	.run = doctor,
};
