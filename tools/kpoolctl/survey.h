/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reading pools. No descriptor stays open, so their number does not matter. */
#ifndef KPOOLCTL_SURVEY_H
#define KPOOLCTL_SURVEY_H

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

#define VIEW_PROCESS (1U << 0)
#define VIEW_LABELS (1U << 1)
#define VIEW_WORKERS (1U << 2)
#define VIEW_EVENTS (1U << 3)

/* Returns view->err. Either way the view is for free_view(). */
int read_view(const char *name, unsigned int parts, struct view *view);
void free_view(struct view *view);

/* Returns a view for each name, in their order. */
struct view *survey(const struct pool_names *names, unsigned int parts);
void free_survey(struct view *views, size_t count);

/* The pool's state, or in a few words why it is unknown. */
const char *view_state(const struct view *view);

/* The first line of /proc/@pid/@file that starts with @prefix, without that; or NULL. */
char *read_proc(int pid, const char *file, const char *prefix);

#endif
