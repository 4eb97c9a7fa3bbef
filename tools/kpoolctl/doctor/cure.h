/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Changes of settings that the pool will accept. */
#ifndef KPOOLCTL_DOCTOR_CURE_H
#define KPOOLCTL_DOCTOR_CURE_H

#include "finding.h"

#define NEEDS_LESS_WORK "the program has to change, or to be given less work"

struct cure {
	const struct view *view;
	struct kpool_config config; /* what the settings would become */
	uint64_t hindered; /* those whose lock or bound stood in the way */
};

struct cure new_cure(const struct view *view);
/* Takes the allowed value nearest to @value, if that moves the setting towards it. */
bool propose(struct cure *cure, enum kpool_key key, int64_t value);
/* Takes @value if it is allowed. */
bool propose_exactly(struct cure *cure, enum kpool_key key, int64_t value);
/* Lets @size workers run. With a @growth other than QUEUE_FULL they come on demand. */
void propose_workers(struct cure *cure, unsigned int size, enum kpool_growth growth);

/* Makes it the finding's cure. If it changes nothing, the finding is incurable, with @advice. */
void prescribe(json_t *finding, const struct cure *cure, const char *advice);
/* Adds it as a choice that is the operator's to make, if it changes anything. */
void offer(json_t *finding, const struct cure *cure, const char *purpose);

#endif
