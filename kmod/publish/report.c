// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a program reports: checking it, keeping it, and reading it back. */
#include "executor/observe/records.h"
#include "mirror.h"

static void keep_event(struct mirror *mirror, const struct kpool_event *event)
{
	struct kept_events *ring = &mirror->events[event->kind == KPOOL_EVENT_LIMIT];

	ring->slots[ring->count++ % KPOOL_EVENTS_KEPT] = *event;
}

static void keep_figures(struct mirror *mirror, const struct report *report)
{
	const struct kpool_ioc_report *arg = &report->arg;
	unsigned int i;

	mirror->reported_at = clock_now();
	mirror->stats = arg->stats;
	mirror->settings = arg->settings;
	mirror->intended = arg->intended;
	for (i = 0; i < arg->nr_events; i++)
		keep_event(mirror, &report->events[i]);

	if (arg->stats.state > mirror->state)
		WRITE_ONCE(mirror->state, arg->stats.state);
	listing_notify(&mirror->listing, mirror->state, arg->stats.events);
}

/* Where the answer to such a question is kept, or NULL. */
static struct records **place_of(struct mirror *mirror, u32 what, u64 index)
{
	if (record_kind(what) == KPOOL_RECORD_LABEL && index < KPOOL_MAX_LABELS)
		return &mirror->labels[index];
	return record_kind(what) == KPOOL_RECORD_WORKER && !index ? &mirror->workers : NULL;
}

static int take_records(struct mirror *mirror, struct order *order, struct report *report)
{
	const struct kpool_ioc_inspect *asked = &order->arg.inspect;
	struct records **place = place_of(mirror, asked->what, asked->index);
	struct records *records = report->records;
	u32 size = report->arg.records_size;

	records->count = report->arg.result;
	records->each = record_size(asked->what);
	if (size != (u64)records->count * records->each || size > asked->records_size)
		return -EPROTO;

	memcpy(order->records, records->data, size);
	if (place)
		swap(*place, report->records);
	return report->arg.result;
}

/* The asker's system call returns this, and some numbers would make it start again. */
static bool is_refusal(int result)
{
	return result == -EINVAL || result == -ERANGE || result == -EPERM || result == -ESRCH ||
	       result == -ETIMEDOUT;
}

static int take_answer(struct mirror *mirror, struct order *order, struct report *report)
{
	int result = report->arg.result;

	if (order->command == KPOOL_IOC_INSPECT && result >= 0)
		return take_records(mirror, order, report);
	if (order->command == KPOOL_IOC_RECONFIGURE && result)
		copy_reason(&order->arg.reconfigure.why, &report->arg.why);
	return !result || is_refusal(result) ? result : -EPROTO;
}

int mirror_take_report(struct mirror *mirror, struct report *report)
{
	struct order *order;
	int err = 0;

	if (report->arg.stats.state > KPOOL_TERMINATED)
		return -EINVAL;

	allowances_heard(mirror->allowances);
	mutex_lock(&mirror->lock);
	if (mirror->withdrawn)
		err = -ENOTCONN;
	else
		keep_figures(mirror, report);
	/* Its asker may have given up. */
	order = list_first_entry_or_null(&mirror->orders, struct order, node);
	if (order && order->serial == report->arg.serial)
		order_answer(mirror, order, take_answer(mirror, order, report));
	mutex_unlock(&mirror->lock);
	return err;
}

static noinline int recall_info(struct mirror *mirror, void *record, size_t each)
{
	struct kpool_info info = {
		.workers = KPOOL_WORKERS_PROCESS,
		.intended = mirror->intended,
		.rules = mirror->rules,
	};

	record_copy(record, each, &info, sizeof(info));
	return 1;
}

static int recall_event(struct mirror *mirror, u64 after, void *record, size_t each)
{
	const struct kpool_event *next = NULL;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(mirror->events) * KPOOL_EVENTS_KEPT; i++) {
		const struct kpool_event *event =
			&mirror->events[i / KPOOL_EVENTS_KEPT].slots[i % KPOOL_EVENTS_KEPT];

		if (event->number > after && (!next || event->number < next->number))
			next = event;
	}
	if (next)
		record_copy(record, each, next, sizeof(*next));
	return !!next;
}

static int recall_records(const struct records *kept, u64 first, void *records, size_t each,
			  size_t room)
{
	size_t count = kept && first < kept->count ? min_t(size_t, kept->count - first, room) : 0;
	size_t i;

	for (i = 0; i < count; i++)
		record_copy(records + i * each, each,
			    (const void *)kept->data + (first + i) * kept->each, kept->each);
	return (int)count;
}

/* As exec_inspect(), from what the program has reported. */
int mirror_recall(struct mirror *mirror, u32 what, u64 index, void *records, size_t size)
{
	size_t each = record_size(what);
	struct records **label;

	lockdep_assert_held(&mirror->lock);
	if (!each)
		return -EINVAL;

	switch (record_kind(what)) {
	case KPOOL_RECORD_INFO:
		return recall_info(mirror, records, each);
	case KPOOL_RECORD_EVENT:
		return recall_event(mirror, index, records, each);
	case KPOOL_RECORD_LABEL:
		label = place_of(mirror, what, index);
		return label ? recall_records(*label, 0, records, each, 1) : 0;
	case KPOOL_RECORD_WORKER:
		return recall_records(mirror->workers, index, records, each, size / each);
	default:
		return -EINVAL;
	}
}
