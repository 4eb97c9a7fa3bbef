/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A mirror stands in the module for a pool whose executor is in a program. It relays
 * each operator's request to the program as an order, and keeps what the program
 * reports, to answer from when the program does not. No report is trusted.
 *
 * User memory is never touched under a mirror's lock, and nobody waits under it.
 */
#ifndef KPOOL_PUBLISH_MIRROR_H
#define KPOOL_PUBLISH_MIRROR_H

#include "listing.h"
#include "allowance.h"
#include "sched.h"

/* The program's answer to one KPOOL_IOC_INSPECT. */
struct records {
	unsigned int count;
	unsigned int each; /* bytes */
	u64 data[];
};

/* A report, copied in. */
struct report {
	struct kpool_ioc_report arg;
	struct kpool_event *events;
	struct records *records; /* whoever keeps them clears this */
};

union order_argument {
	u32 size;
	struct kpool_ioc_query query;
	struct kpool_ioc_inspect inspect;
	struct kpool_ioc_reconfigure reconfigure;
	struct kpool_ioc_shutdown shutdown;
	struct kpool_ioc_interrupt interrupt;
	struct kpool_ioc_wait wait;
};

/* Protected by the mirror's lock while it is on the list. */
struct order {
	struct list_head node; /* on orders */
	u64 serial;
	u32 command;
	struct kpool_actor actor;
	union order_argument arg;
	void *records; /* the asker's, for KPOOL_IOC_INSPECT */
	bool kept; /* its asker has left it for when the program goes on */
	bool answered;
	int result;
};

struct kept_events {
	unsigned int count;
	struct kpool_event slots[KPOOL_EVENTS_KEPT];
};

/* I: constant.  Unmarked: protected by lock. */
struct mirror {
	struct listing listing;
	struct creator creator; /* I */
	struct mm_struct *mm; /* I: the program's */
	struct allowances *allowances; /* I */
	struct kpool_rules rules; /* I */
	wait_queue_head_t ordered; /* the program waits here */
	wait_queue_head_t answered; /* and the askers here */
	struct sched_program sched; /* has its own locks */
	int report_due; /* no lock */

	struct mutex lock;
	bool withdrawn; /* also read without the lock */
	struct list_head orders; /* oldest first; the program has seen the first at most */
	unsigned int nr_kept;
	u64 last_serial;

	/* As last reported. */
	s64 reported_at;
	enum kpool_state state; /* only advances; also read without the lock */
	struct kpool_stats stats;
	struct kpool_values settings;
	struct kpool_values intended;
	struct kept_events events[2]; /* changes of the limit are many, and have the second */
	struct records *labels[KPOOL_MAX_LABELS];
	struct records *workers; /* from the first */
};

static inline void values_overlay(struct kpool_values *values, const struct kpool_values *change)
{
	unsigned int key;

	values->fields |= change->fields;
	for (key = 0; key < ARRAY_SIZE(values->value); key++) {
		if (change->fields & BIT_ULL(key))
			values->value[key] = change->value[key];
	}
}

/* mirror.c */
extern const struct target_ops mirror_ops;

/* report.c */
int mirror_take_report(struct mirror *mirror, struct report *report);
int mirror_recall(struct mirror *mirror, u32 what, u64 index, void *records, size_t size);

/* order.c */
struct order *order_new(u32 command, const struct kpool_actor *actor);
void order_queue(struct mirror *mirror, struct order *order);
int order_await(struct mirror *mirror, struct order *order, struct kpool_error *why);
void order_answer(struct mirror *mirror, struct order *order, int result);
void mirror_want_report(struct mirror *mirror);

/* program.c */
int mirror_publish(struct kpool_ioc_publish __user *user);

#endif
