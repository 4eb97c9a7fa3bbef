/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The orders in which list and top can show pools. */
#ifndef KPOOLCTL_ORDER_H
#define KPOOLCTL_ORDER_H

#include "survey.h"

enum order {
	ORDER_ALERTS,
	ORDER_NAME,
	ORDER_LOAD,
	ORDER_QUEUE,
	ORDER_OLDEST,
	ORDER_LONGEST,
	ORDER_DONE,
	NR_ORDERS,
};

#define SORT_OPTION "sort", required_argument, NULL, 's'
#define ORDER_NAMES "alerts, name, load, queue, oldest, longest or done"

const char *order_name(enum order order);
/* Ends the program if there is no such order. */
enum order parse_order(const char *name);
/* For qsort(): the largest first, and equals by name. */
int compare_views(const struct view *a, const struct view *b, enum order order);

#endif
