/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Values as people read them. A result lasts until the end of the statement that asked for it. */
#ifndef KPOOLCTL_WORDS_H
#define KPOOLCTL_WORDS_H

#include "clock.h"
#include "survey.h"

#define VALUE_SIZE 32 /* holds any setting as text */
#define EVENT_TEXT_SIZE 256

struct words {
	char text[96];
};

__printf(1, 2) struct words words(const char *format, ...);
struct words time_words(int64_t ns);
/* Shortened from 100,000 on. */
struct words count_words(uint64_t count);
struct words setting_words(const struct kpool_config *config, enum kpool_key key);
struct words value_words(enum kpool_key key, int64_t value);
/* What the creator lets others set: "any", "locked" or "2..16". */
struct words rule_words(const struct kpool_rules *rules, enum kpool_key key);
struct words load_words(const struct kpool_stats *stats);
struct words queue_words(const struct kpool_stats *stats);
struct words oldest_words(const struct kpool_stats *stats);
struct words longest_words(const struct kpool_stats *stats);
/* How many workers may be busy, and why no more. */
struct words limit_words(const struct kpool_stats *stats);
struct words counter_words(const struct kpool_counter *counter, const struct kpool_stats *stats);
struct words alert_words(const struct kpool_stats *stats);
struct words process_words(const struct view *view);
struct words quantile_words(const struct kpool_histogram *histogram, unsigned int per_million);
/* NULL for an unknown engine. */
const char *engine_name(enum kpool_engine engine);
/* As view_state(), or "stale". */
const char *state_word(const struct view *view);
const char *worker_state(const struct kpool_worker *worker);

/* Thread, state, time, function, what it sleeps in, and label. */
#define NR_WORKER_CELLS 6
void worker_cells(const struct view *view, const struct kpool_worker *worker,
		  struct words cells[NR_WORKER_CELLS]);

/* "s", unless @count is 1. */
const char *plural(uint64_t count);

#endif
