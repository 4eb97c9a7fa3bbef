/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reading the stacks of a pool's workers. */
#ifndef KPOOLCTL_STACK_TRACE_H
#define KPOOLCTL_STACK_TRACE_H

#include "../survey.h"

struct trace {
	const struct kpool_worker *worker;
	char *frames; /* one on each line, the innermost first; any bytes */
	int err; /* why there are none */
};

/* Returns a trace for each of the view's workers. The caller frees it, and their frames. */
struct trace *trace_workers(const struct view *view);

#endif
