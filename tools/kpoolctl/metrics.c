// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl metrics */
#include "metrics/scrape.h"

static int metrics(int argc, char **argv)
{
	static const struct option options[] = { { PER_LABEL_OPTION }, { HELP_OPTION }, {} };
	struct selection selection = {};
	struct scrape scrape;

	while (next_option(argc, argv, options) == 'l')
		selection.per_label = per_label_pattern();
	selection.pools = optional_pattern(argc, argv);
	if (!take_scrape(&selection, &scrape))
		return EXIT_FAILURE;

	print_scrape(stdout, &scrape);
	for (const struct pool_sample *pool = scrape.down; pool < scrape.pools + scrape.count;
	     pool++)
		say("'%s' is down: %s", pool->name, explain_error(pool->name, pool->err));
	free_scrape(&scrape);
	return EXIT_SUCCESS;
}

const struct command metrics_command = {
	.name = "metrics",
	.synopsis = "[--per-label[=PATTERN]] [PATTERN]",
	.summary = "Print the pools' counters and histograms for Prometheus.",
	.help = "For a pool that does not answer, kpool_up is 0.\n"
		"\n" PER_LABEL_HELP "\n"
		"Examples:\n"
		"  kpoolctl metrics | grep kpool_queued_tasks\n"
		"  kpoolctl metrics >kpool.prom.new && mv kpool.prom.new kpool.prom\n",
	.run = metrics,
};
