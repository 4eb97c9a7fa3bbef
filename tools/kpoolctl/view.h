/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A pool as it was read at one moment, and what follows from that. */
#ifndef KPOOLCTL_VIEW_H
#define KPOOLCTL_VIEW_H

#include "pools.h"

struct view {
	char name[KPOOL_NAME_SIZE];
	int err; /* if not 0, nothing below is known */
	struct kpool_stats stats;
	struct kpool_config config;
	struct kpool_info info;
	char *process, *cgroup; /* any bytes; NULL for a module, or where procfs does not tell */
	struct kpool_label *labels;
	size_t nr_labels;
	struct kpool_worker *workers;
	size_t nr_workers;
	struct kpool_event *events;
	size_t nr_events;
};

/* The pool's state, or in a few words why it is unknown. */
const char *view_state(const struct view *view);

/* Its program does not answer. The module then gives its last figures; a socket gives none. */
bool is_silent(const struct view *view);
/* It is silent, or has an open alert. */
bool is_troubled(const struct view *view);
/* The worker's task has run for alert_stuck_ms. */
bool is_stuck(const struct view *view, const struct kpool_worker *worker);
/* Active workers of max_size. */
double load_share(const struct kpool_stats *stats);

/* The last decision on the limit before @event, or of all if that is NULL. NULL for none. */
const struct kpool_event *earlier_decision(const struct view *view,
					   const struct kpool_event *event);

bool has_kthreads(const struct view *view);
/* Returns the worker's thread id in our PID namespace, or 0 if it cannot be seen from here. */
int worker_thread(const struct view *view, const struct kpool_worker *worker);
/* Fills in the function_name of a program's workers. */
void name_functions(struct view *view);

#endif
