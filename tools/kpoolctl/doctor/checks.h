/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* From evidence to causes. Each check adds its findings, and returns whether it had any. */
#ifndef KPOOLCTL_DOCTOR_CHECKS_H
#define KPOOLCTL_DOCTOR_CHECKS_H

#include "cure.h"
#include "history.h"

struct patient {
	const struct evidence *evidence;
	const struct view *view; /* at the last look */
	const struct kpool_stats *stats;
	struct history history;
	int64_t too_long_ns; /* a task that has run this long is stuck */
	json_t *findings;
};

/* silence.c. The pool's program does not answer. */
void explain_silence(json_t *findings, const char *name, const struct view *view);

/* stuck.c */
bool check_stuck(const struct patient *p);
bool check_stall(const struct patient *p);

/* symptoms.c */
enum symptom {
	REJECTS = 1 << 0, /* and has no room most of the time */
	BLOCKS = 1 << 1, /* its submitters */
	EXPIRES = 1 << 2,
	SHEDS = 1 << 3,
	PILES_UP = 1 << 4,
	DRAINS = 1 << 5, /* its backlog, and has none of the others */
};

unsigned int find_symptoms(const struct patient *p);
void tell_symptoms(const struct patient *p, unsigned int symptoms, json_t *finding);
/* Of the time; above 1 if several submitters wait at once. */
double blocked_share(const struct patient *p);
int64_t time_to_drain_ns(const struct patient *p);
/* Offers shed and fair, where they would help. */
void offer_policies(const struct patient *p, unsigned int symptoms, json_t *finding);

/* resize.c */
bool check_last_resize(const struct patient *p, unsigned int symptoms);
/* The fewest workers beyond the present ones that have been tried in vain, or NULL. */
const struct phase *find_ceiling(const struct patient *p);
void offer_adaptive(const struct patient *p, unsigned int most, json_t *finding);

/* size.c */
bool check_size(const struct patient *p, unsigned int symptoms);
bool check_unreachable(const struct patient *p, unsigned int symptoms);

/* room.c */
bool check_timers(const struct patient *p);
bool check_bursts(const struct patient *p);

#endif
