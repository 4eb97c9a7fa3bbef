// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <string.h>

#include "order.h"

const char *order_name(enum order order)
{
	static const char *const names[NR_ORDERS] = {
		[ORDER_ALERTS] = "alerts", [ORDER_NAME] = "name",     [ORDER_LOAD] = "load",
		[ORDER_QUEUE] = "queue",   [ORDER_OLDEST] = "oldest", [ORDER_LONGEST] = "longest",
		[ORDER_DONE] = "done",
	};

	return names[order];
}

enum order parse_order(const char *name)
{
	for (enum order order = 0; order < NR_ORDERS; order++)
		if (!strcasecmp(name, order_name(order)))
			return order;
	usage_error("--sort takes " ORDER_NAMES ", not '%s'", name);
}

static double weight(const struct view *view, enum order order)
{
	const struct kpool_stats *stats = &view->stats;

	if (order == ORDER_ALERTS)
		return is_troubled(view);
	if (view->err)
		return order == ORDER_NAME ? 0 : -1;

	switch (order) {
	case ORDER_LOAD:
		return load_share(stats);
	case ORDER_QUEUE:
		return (double)stats->queued;
	case ORDER_OLDEST:
		return (double)stats->oldest_wait_ns;
	case ORDER_LONGEST:
		return (double)stats->longest_run_ns;
	case ORDER_DONE:
		return (double)stats->completed;
	default:
		return 0;
	}
}

int compare_views(const struct view *a, const struct view *b, enum order order)
{
	return ORDER(weight(b, order), weight(a, order)) ?: strverscmp(a->name, b->name);
}
