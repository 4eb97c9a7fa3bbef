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
 * kpool_interrupt_run() - Interrupt one running task, as kpool_cancel() would.
 * @pool: The pool.
 * @run: From kpool_get_workers(). No later task of that worker has the same.
 *
 * The task has to heed the interrupt. A periodic one that returns 0 runs again.
 * An event tells who did it.
 *
 * Return: 0, -ESRCH if that run is over, or, through kpool_open(), -EPERM unless
 * the pool's creator has set outside_interrupt.
 */
int kpool_interrupt_run(struct kpool *pool, uint64_t run);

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
 * kpool_get_records() - Read records in the size that the caller was compiled with.
 * @pool: The pool.
 * @kind: Which records.
 * @index: The label's index, the first worker's, or the number of the last event seen.
 * @records: Receives them.
 * @size: Of each. Members that the pool does not know are 0.
 * @count: Room in @records. Only workers come several at a time.
 *
 * Records grow at their end, so kpool_get_stats(), kpool_get_info(), kpool_get_label(),
 * kpool_get_workers() and kpool_get_event() are macros that pass their size. The
 * functions of those names store what the records held in version 0.1.
 *
 * Return: How many were stored, -EINVAL for an unknown kind, or -EMSGSIZE for a size
 * that no version of the record can have.
 */
int kpool_get_records(struct kpool *pool, enum kpool_record kind, uint64_t index, void *records,
		      size_t size, unsigned int count);

/**
 * kpool_get_record() - Read one record in the size that the caller was compiled with.
 * @pool: The pool.
 * @kind: Which record.
 * @index: As for kpool_get_records().
 * @record: Receives it.
 * @size: Of @record.
 *
 * Return: 0, -ENOENT if there is none, or an error of kpool_get_records().
 */
int kpool_get_record(struct kpool *pool, enum kpool_record kind, uint64_t index, void *record,
		     size_t size);

/* Has the compiler check the type of a pointer that is passed as a void pointer. */
#define KPOOL_AS(type, pointer) (1 ? (pointer) : (struct type *)NULL)

#define kpool_get_stats(pool, stats)                                                \
	kpool_get_record(pool, KPOOL_RECORD_STATS, 0, KPOOL_AS(kpool_stats, stats), \
			 sizeof(struct kpool_stats))
#define kpool_get_info(pool, info)                                               \
	kpool_get_record(pool, KPOOL_RECORD_INFO, 0, KPOOL_AS(kpool_info, info), \
			 sizeof(struct kpool_info))
#define kpool_get_label(pool, index, label)                                             \
	kpool_get_record(pool, KPOOL_RECORD_LABEL, index, KPOOL_AS(kpool_label, label), \
			 sizeof(struct kpool_label))
#define kpool_get_event(pool, after, event)                                             \
	kpool_get_record(pool, KPOOL_RECORD_EVENT, after, KPOOL_AS(kpool_event, event), \
			 sizeof(struct kpool_event))
#define kpool_get_workers(pool, first, workers, count)                                       \
	kpool_get_records(pool, KPOOL_RECORD_WORKER, first, KPOOL_AS(kpool_worker, workers), \
			  sizeof(struct kpool_worker), count)

enum kpool_counter_kind {
	KPOOL_COUNTER_GAUGE, /* rises and falls */
	KPOOL_COUNTER_TOTAL, /* never falls */
	KPOOL_COUNTER_OUTCOME, /* a total of tasks that ended one way; these add up to "ended" */
};

enum kpool_unit {
	KPOOL_UNIT_COUNT,
	KPOOL_UNIT_NS,
};

/**
 * struct kpool_counter - One figure of struct kpool_stats.
 * @name: That of its member, its file in sysfs and its key in JSON.
 * @metric: Its name for Prometheus, after "kpool_". NULL for the outcomes, which are
 *	series of one metric, and for their sum.
 * @help: One sentence.
 * @kind: How it moves.
 * @unit: What it counts.
 * @offset: Of its member.
 * @size: Of its member.
 */
struct kpool_counter {
	const char *name;
	const char *metric;
	const char *help;
	enum kpool_counter_kind kind;
	enum kpool_unit unit;
	unsigned int offset;
	unsigned int size;
};

/**
 * kpool_counter_at() - Walk the figures that a snapshot holds.
 * @index: From 0. A later version may list them in another order.
 *
 * Return: The figure's description, or NULL past the last.
 */
const struct kpool_counter *kpool_counter_at(unsigned int index);

/**
 * kpool_counter_read() - Take one figure from a snapshot.
 * @counter: From kpool_counter_at().
 * @stats: From kpool_get_stats().
 * @size: Of @stats.
 *
 * Return: The figure, or 0 if it lies beyond @size.
 */
uint64_t kpool_counter_read(const struct kpool_counter *counter, const struct kpool_stats *stats,
			    size_t size);

/**
 * kpool_limit_reason_name() - Name the reason for a pool's limit on busy workers.
 * @reason: From struct kpool_stats, or the key of a KPOOL_EVENT_LIMIT.
 *
 * Return: "max_size", "no_gain" and so on, or NULL for an unknown reason.
 */
const char *kpool_limit_reason_name(enum kpool_limit_reason reason);

/**
 * kpool_limit_reason_text() - Explain the reason for a pool's limit on busy workers.
 * @reason: As for kpool_limit_reason_name().
 *
 * Return: A phrase, such as "more workers finished no more tasks". Never NULL.
 */
const char *kpool_limit_reason_text(enum kpool_limit_reason reason);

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
