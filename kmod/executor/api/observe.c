// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Looking into a pool. */
#include "api.h"

static noinline int read_stats(struct kpool *pool, void *record, size_t size)
{
	struct kpool_stats stats;
	int err = pool->engine->query(pool, &stats, NULL);

	if (err)
		return err;
	record_copy(record, size, &stats, sizeof(stats));
	return 1;
}

/* An executor of version 0.1 knows only bare kinds, whose records are then spread out. */
static int read_batch(struct kpool *pool, enum kpool_record kind, u64 index, char *records,
		      size_t size, unsigned int count)
{
	size_t first = record_size(kind);
	int got = -EINVAL, i;

	if (size != first)
		got = pool->engine->inspect(pool, KPOOL_RECORD_SIZED(kind, size), index, records,
					    count * size);
	if (got != -EINVAL)
		return got;

	got = pool->engine->inspect(pool, kind, index, records, count * first);
	for (i = got - 1; i >= 0 && size != first; i--)
		record_copy(records + i * size, size, records + i * first, first);
	return got;
}

#define END_TEXT(type, member, record, size) \
	end_text(record, size, offsetof(struct type, member), sizeof(((struct type *)NULL)->member))

static void end_text(char *record, size_t size, size_t offset, size_t length)
{
	if (offset + length <= size)
		record[offset + length - 1] = '\0';
}

/* The record may come from another program, and what that says of itself is not to be believed. */
static void vet(struct kpool *pool, enum kpool_record kind, void *record, size_t size)
{
	struct kpool_worker *worker = record;
	struct kpool_info *info = record;

	if (kind == KPOOL_RECORD_INFO && pool->creator_uid != (u32)-1) {
		info->pid = pool->creator_pid;
		info->uid = pool->creator_uid;
	} else if (kind == KPOOL_RECORD_LABEL) {
		END_TEXT(kpool_label, name, record, size);
	} else if (kind == KPOOL_RECORD_WORKER) {
		END_TEXT(kpool_worker, label, record, size);
		END_TEXT(kpool_worker, function_name, record, size);
		END_TEXT(kpool_worker, sleeps_in, record, size);
		/* Of a kthread, the module leaves that to procfs. */
		if (size >= sizeof(*worker) && worker->blocked && worker->function_name[0])
			describe_sleep(worker);
	}
}

static int read_records(struct kpool *pool, enum kpool_record kind, u64 index, char *records,
			size_t size, unsigned int count)
{
	unsigned int stored = 0;

	while (stored < count) {
		unsigned int wanted = min_t(size_t, count - stored, KPOOL_INSPECT_MAX / size);
		int got = read_batch(pool, kind, index + stored, records + stored * size, size,
				     wanted);
		int i;

		if (got < 0)
			return got;
		for (i = 0; i < got; i++)
			vet(pool, kind, records + stored++ * size, size);
		if ((unsigned int)got < wanted)
			break;
	}
	return (int)stored;
}

int kpool_get_records(struct kpool *pool, enum kpool_record kind, uint64_t index, void *records,
		      size_t size, unsigned int count)
{
	DEFINE_POOL_REF(pool);

	if (pool_is_orphaned(pool))
		return -ECHILD;
	if (kind != record_kind(kind) || !record_size(kind))
		return -EINVAL;
	if (!size || record_size(KPOOL_RECORD_SIZED(kind, size)) != size)
		return -EMSGSIZE;
	if (!count || (kind == KPOOL_RECORD_LABEL && index >= KPOOL_MAX_LABELS))
		return 0;

	if (kind == KPOOL_RECORD_STATS)
		return read_stats(pool, records, size);
	return read_records(pool, kind, index, records, size,
			    kind == KPOOL_RECORD_WORKER ? count : 1);
}
PORT_EXPORT(kpool_get_records);

int kpool_get_record(struct kpool *pool, enum kpool_record kind, uint64_t index, void *record,
		     size_t size)
{
	int count = kpool_get_records(pool, kind, index, record, size, 1);

	return count ? min(count, 0) : -ENOENT;
}
PORT_EXPORT(kpool_get_record);

int kpool_interrupt_run(struct kpool *pool, uint64_t run)
{
	DEFINE_POOL_REF(pool);

	return pool_is_orphaned(pool) ? -ECHILD : pool->engine->interrupt_run(pool, run);
}
PORT_EXPORT(kpool_interrupt_run);

/* For callers that pass no size. */
#undef kpool_get_stats
#undef kpool_get_info
#undef kpool_get_label
#undef kpool_get_event
#undef kpool_get_workers

static int get_unsized(struct kpool *pool, enum kpool_record kind, u64 index, void *record)
{
	return kpool_get_record(pool, kind, index, record, record_size(kind));
}

int kpool_get_stats(struct kpool *pool, struct kpool_stats *stats)
{
	const size_t reserve = offsetof(struct kpool_stats, blocked_submitters);
	int err = get_unsized(pool, KPOOL_RECORD_STATS, 0, stats);

	/* To such a caller, the later figures are a reserve that holds zeros. */
	if (!err)
		record_copy(stats, record_size(KPOOL_RECORD_STATS), stats, reserve);
	return err;
}
PORT_EXPORT(kpool_get_stats);

int kpool_get_info(struct kpool *pool, struct kpool_info *info)
{
	return get_unsized(pool, KPOOL_RECORD_INFO, 0, info);
}
PORT_EXPORT(kpool_get_info);

int kpool_get_label(struct kpool *pool, unsigned int index, struct kpool_label *label)
{
	return get_unsized(pool, KPOOL_RECORD_LABEL, index, label);
}
PORT_EXPORT(kpool_get_label);

int kpool_get_event(struct kpool *pool, uint64_t after, struct kpool_event *event)
{
	return get_unsized(pool, KPOOL_RECORD_EVENT, after, event);
}
PORT_EXPORT(kpool_get_event);

int kpool_get_workers(struct kpool *pool, unsigned int first, struct kpool_worker *workers,
		      unsigned int count)
{
	return kpool_get_records(pool, KPOOL_RECORD_WORKER, first, workers,
				 record_size(KPOOL_RECORD_WORKER), count);
}
PORT_EXPORT(kpool_get_workers);
