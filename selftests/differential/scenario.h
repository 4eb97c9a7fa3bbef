/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The steps of a trace, taken on a pool, and what can be seen of it, in the trace's words. */
#ifndef DIFFERENTIAL_SCENARIO_H
#define DIFFERENTIAL_SCENARIO_H

#include "gate.h"

#define MAX_TASKS 128
#define TEXT_SIZE 1024

struct scenario {
	enum kpool_growth growth;
	struct kpool *pool;
	struct gate tasks[MAX_TASKS];
	unsigned int nr_tasks;
	char result[TEXT_SIZE / 2]; /* of the last step */
};

/* Returns false for a step that is malformed or impossible. */
bool scenario_step(struct scenario *scenario, const char *step);
void scenario_describe(struct scenario *scenario, char text[TEXT_SIZE]);

#endif
