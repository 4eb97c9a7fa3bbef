/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Pools with a name, and an operator's view of them. */
#ifndef SELFTESTS_OBSERVED_H
#define SELFTESTS_OBSERVED_H

#include "probe.h"

/* With every alert off, and incidents that never recover unless the test asks for it. */
struct kpool_config named(unsigned int core, unsigned int max, unsigned int queue);
struct kpool *make_named(unsigned int core, unsigned int max, unsigned int queue);
struct probe *labelled(struct probe *probe, const char *label);

/* The caller destroys the handle. */
struct kpool *open_from_outside(struct kpool *pool);
/* Returns what kpool_reconfigure() does. Its reason stays in last_refusal. */
int set_text(struct kpool *pool, const char *key, const char *value);
extern struct kpool_error last_refusal;

/* Waits for the first event of that kind that opens an incident, or that closes one. */
struct kpool_event await_event(struct kpool *pool, enum kpool_event_kind kind, bool recovered);
int count_events(struct kpool *pool, enum kpool_event_kind kind);
/* Waits on a descriptor from kpool_watch(). False at its end. */
bool read_watched(int fd, struct kpool_event *event);
/* Valid until the next call. */
const char *in_words(const struct kpool_event *event);
bool is_listed(const char *name);

#endif
