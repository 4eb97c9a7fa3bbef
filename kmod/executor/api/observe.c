// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Looking into a pool. */
#include "api.h"

static int inspect(struct kpool *pool, enum kpool_record what, u64 index, void *records,
		   size_t size)
{
	return pool_is_orphaned(pool) ? -ECHILD :
					pool->engine->inspect(pool, what, index, records, size);
}

static int inspect_one(struct kpool *pool, enum kpool_record what, u64 index, void *record)
{
	int count = inspect(pool, what, index, record, record_size(what));

	return count ? min(count, 0) : -ENOENT;
}

int kpool_get_info(struct kpool *pool, struct kpool_info *info)
{
	int err = inspect_one(pool, KPOOL_RECORD_INFO, 0, info);

	/* What a program says of itself is not to be believed. */
	if (!err && pool->creator_uid != (u32)-1) {
		info->pid = pool->creator_pid;
		info->uid = pool->creator_uid;
	}
	return err;
}
PORT_EXPORT(kpool_get_info);

int kpool_get_label(struct kpool *pool, unsigned int index, struct kpool_label *label)
{
	int err = index < KPOOL_MAX_LABELS ? inspect_one(pool, KPOOL_RECORD_LABEL, index, label) :
					     -ENOENT;

	label->name[KPOOL_LABEL_SIZE - 1] = '\0';
	return err;
}
PORT_EXPORT(kpool_get_label);

int kpool_get_workers(struct kpool *pool, unsigned int first, struct kpool_worker *workers,
		      unsigned int count)
{
	const unsigned int most = KPOOL_INSPECT_MAX / sizeof(*workers);
	unsigned int stored = 0;

	while (stored < count) {
		unsigned int wanted = min(count - stored, most);
		int got = inspect(pool, KPOOL_RECORD_WORKER, (u64)first + stored, workers + stored,
				  wanted * sizeof(*workers));
		int i;

		if (got < 0)
			return got;
		for (i = 0; i < got; i++)
			workers[stored++].label[KPOOL_LABEL_SIZE - 1] = '\0';
		if ((unsigned int)got < wanted)
			break;
	}
	return (int)stored;
}
PORT_EXPORT(kpool_get_workers);

int kpool_get_event(struct kpool *pool, uint64_t after, struct kpool_event *event)
{
	return inspect_one(pool, KPOOL_RECORD_EVENT, after, event);
}
PORT_EXPORT(kpool_get_event);
