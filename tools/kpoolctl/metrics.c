// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl metrics */
#include "metrics/scrape.h"

static int metrics(int argc, char **argv)
{
	static const struct option options[] = { { HELP_OPTION }, {} };
	struct scrape scrape;

	next_option(argc, argv, options);
	if (optind < argc)
		usage_error("unexpected argument '%s'", argv[optind]);
	if (!take_scrape(&scrape))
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
	.synopsis = "",
	.summary = "Print every pool's counters and histograms for Prometheus.",
	.help = "A pool that does not answer has only kpool_up, which is then 0.\n"
		"\n"
		"Examples:\n"
		"  kpoolctl metrics | grep kpool_queued_tasks\n"
		"  kpoolctl metrics >kpool.prom.new && mv kpool.prom.new kpool.prom\n",
	.run = metrics,
};
