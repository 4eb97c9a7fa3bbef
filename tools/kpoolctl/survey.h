/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reading pools. No descriptor stays open, so their number does not matter. */
#ifndef KPOOLCTL_SURVEY_H
#define KPOOLCTL_SURVEY_H

#include "view.h"

#define VIEW_PROCESS (1U << 0)
#define VIEW_LABELS (1U << 1)
#define VIEW_WORKERS (1U << 2)
#define VIEW_EVENTS (1U << 3)
#define VIEW_FUNCTIONS (1U << 4) /* with VIEW_WORKERS: name_functions() */
#define VIEW_ALL (~0U)

/* Returns view->err. Either way the view is for free_view(). */
int read_view(const char *name, unsigned int parts, struct view *view);
/* The same for the one pool that @pattern means. It says why if it fails. */
bool view_only_pool(const char *pattern, unsigned int parts, struct view *view);
void free_view(struct view *view);

/* Returns a view for each name, in their order. */
struct view *survey(const struct pool_names *names, unsigned int parts);
void free_survey(struct view *views, size_t count);

#endif
