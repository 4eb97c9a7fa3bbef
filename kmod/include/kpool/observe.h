/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Looking into a pool. Include <kpool.h> in a program and <linux/kpool.h> in a
 * module. Only a pool with a name or an alert hook times its tasks and raises
 * alerts; any other has no labels and no events. Reading resets nothing.
 */
#ifndef KPOOL_OBSERVE_H
#define KPOOL_OBSERVE_H

/**
 * kpool_get_info() - Read who made a pool, and what they allow.
 * @pool: The pool.
 * @info: Receives it.
 *
 * Return: 0.
 */
int kpool_get_info(struct kpool *pool, struct kpool_info *info);

/**
 * kpool_check_rules() - Find whether a pool's creator lets others make a change.
 * @info: From kpool_get_info().
 * @from: The pool's settings.
 * @to: What they would become.
 * @why: Optional. Receives the reason.
 *
 * Return: 0 or -EPERM.
 */
int kpool_check_rules(const struct kpool_info *info, const struct kpool_config *from,
		      const struct kpool_config *to, struct kpool_error *why);

/**
 * kpool_get_label() - Read the statistics of one kind of task.
 * @pool: The pool.
 * @index: From 0. A label keeps its index, and a new one takes the next.
 * @label: Receives them. It is too large for a kernel stack.
 *
 * Return: 0, or -ENOENT past the last label.
 */
int kpool_get_label(struct kpool *pool, unsigned int index, struct kpool_label *label);

/**
 * kpool_get_workers() - See what each worker is doing.
 * @pool: The pool.
 * @first: How many workers to pass over.
 * @workers: Receives the others, oldest first.
 * @count: Room in @workers.
 *
 * Return: How many were stored.
 */
int kpool_get_workers(struct kpool *pool, unsigned int first, struct kpool_worker *workers,
		      unsigned int count);

/**
 * kpool_get_event() - Read from a pool's last KPOOL_EVENTS_KEPT events.
 * @pool: The pool.
 * @after: The number of the last event that the caller has seen, or 0.
 * @event: Receives the oldest later one that is still kept.
 *
 * Return: 0, or -ENOENT if there is none.
 */
int kpool_get_event(struct kpool *pool, uint64_t after, struct kpool_event *event);

/**
 * kpool_event_format() - Put an event into words, with its values.
 * @event: The event. Whatever it holds, the words are printable ASCII.
 * @text: Receives them; 256 bytes always suffice.
 * @size: Of @text.
 *
 * Return: As snprintf().
 */
int kpool_event_format(const struct kpool_event *event, char *text, size_t size);

/**
 * kpool_event_name() - Name a kind of event in one word.
 * @kind: The kind.
 *
 * Return: "load" and so on, or NULL for an unknown kind.
 */
const char *kpool_event_name(enum kpool_event_kind kind);

/**
 * kpool_histogram_bound() - Find where a bucket of a histogram ends.
 * @bucket: Below KPOOL_BUCKETS.
 *
 * Return: The least time that is too long for it; KPOOL_FOREVER for the last.
 */
int64_t kpool_histogram_bound(unsigned int bucket);

/**
 * kpool_histogram_quantile() - Estimate a percentile.
 * @histogram: The histogram, or the difference of two readings.
 * @per_million: 500000 for the median, 999000 for p99.9.
 *
 * Return: The middle of its bucket, which is within 6.25% or 32 ns of the true
 * value; 0 if the histogram is empty.
 */
int64_t kpool_histogram_quantile(const struct kpool_histogram *histogram, unsigned int per_million);

#endif
