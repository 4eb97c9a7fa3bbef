/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * How an executor learns that its workers block. It samples them, unless its host has
 * scheduler events and says so with exec_set_events(). Such a host keeps the structs of
 * kpool_sched.h up to date, and when the alarm goes off it either wakes the thread that
 * the alarm names, or calls exec_check_alarm().
 */
#ifndef KPOOL_POLICY_BLOCKING_H
#define KPOOL_POLICY_BLOCKING_H

#include "port.h"

#define __within_a_page __attribute__((__aligned__(sizeof(struct kpool_sched_thread))))

struct executor;

/* Written under both locks, but for what the host writes. */
struct sched_events {
	struct kpool_sched_thread service __within_a_page; /* gets the alarm if no worker idles */
	struct kpool_sched_pool pool;
	bool on;
	bool failed;
};

/* Neither needs a lock. */
void exec_set_events(struct executor *ex, bool on);
bool exec_check_alarm(struct executor *ex);

#endif
