// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reading an executor. Everything here may sleep, and changes nothing. */
#include "executor/core/internal.h"

static void read_stats(struct executor *ex, struct kpool_stats *stats)
{
	*stats = ex->stats;
	stats->state = exec_state(ex);
	stats->engine = PORT_ENGINE;
	stats->core_size = ex->config.core_size;
	stats->max_size = ex->config.max_size;
	stats->queue_capacity = ex->config.queue_capacity;
	stats->active = nr_active(ex);
	stats->pool_size = stats->active + ex->nr_idle;
	stats->largest_pool_size = ex->largest_size;
	stats->queued = nr_queued(ex);
	stats->starting = queue_length(ex) - stats->queued;
	stats->accepted = ex->in.accepted;
	stats->completed = ex->out.completed;
	stats->ended = stats->completed + stats->caller_ran + stats->discarded + stats->cancelled +
		       stats->expired + stats->removed;
	if (ex->observer) {
		s64 now = clock_now();

		stats->oldest_wait_ns = oldest_wait(ex, now);
		stats->uptime_ns = now - ex->created_at;
	}
}

/* Either result may be NULL. */
void exec_query(struct executor *ex, struct kpool_stats *stats, struct kpool_values *values)
{
	mutex_lock(&ex->main_lock);
	if (stats) {
		exec_lock(ex);
		read_stats(ex, stats);
		exec_unlock(ex);
	}
	if (values)
		config_to_values(&ex->config, KPOOL_ALL_FIELDS, values);
	mutex_unlock(&ex->main_lock);
}

static int read_info(struct executor *ex, struct kpool_info *info)
{
	mutex_lock(&ex->main_lock);
	memset(info, 0, sizeof(*info));
	info->workers = ex->config.workers;
	info->rules = ex->rules;
	info->intended = ex->intended;
	mutex_unlock(&ex->main_lock);
	return 1;
}

static int read_label(struct executor *ex, u64 index, struct kpool_label *label)
{
	struct worker *worker;
	bool found;

	spin_take(&ex->out.lock);
	list_for_each_entry(worker, &ex->workers, member)
		tally_flush(ex, &worker->tally);
	found = ex->observer && index < ex->observer->nr_labels;
	if (found)
		*label = *ex->observer->labels[index];
	spin_drop(&ex->out.lock);
	return found;
}

static int read_event(struct executor *ex, u64 after, struct kpool_event *event)
{
	bool found;

	spin_take(&ex->out.lock);
	found = after < ex->stats.events;
	if (found && ex->stats.events - after > KPOOL_EVENTS_KEPT)
		after = ex->stats.events - KPOOL_EVENTS_KEPT;
	if (found)
		*event = ex->observer->events[(after + 1) & (KPOOL_EVENTS_KEPT - 1)];
	spin_drop(&ex->out.lock);
	return found;
}

static void read_worker(struct executor *ex, struct worker *worker, struct kpool_worker *view)
{
	struct duty *duty = &worker->duty;

	*view = (struct kpool_worker){
		.tid = thread_id(READ_ONCE(duty->thread)),
		.blocked = !!blocked_run(worker, false),
	};
	spin_take(&ex->out.lock);
	view->busy = duty->kind != KPOOL_DUTY_NONE;
	if (duty->kind == KPOOL_DUTY_RUN && ex->observer) {
		view->busy_ns = max_t(s64, clock_now() - duty->started_at, 0);
		memcpy(view->label, ex->observer->labels[duty->label]->name, sizeof(view->label));
	}
	spin_drop(&ex->out.lock);
	view->blocked &= view->busy;
}

static int read_workers(struct executor *ex, u64 first, struct kpool_worker *views, size_t count)
{
	struct worker *worker;
	size_t stored = 0;

	mutex_lock(&ex->main_lock);
	list_for_each_entry(worker, &ex->workers, member) {
		if (stored == count)
			break;
		if (first)
			first--;
		else
			read_worker(ex, worker, &views[stored++]);
	}
	mutex_unlock(&ex->main_lock);
	return (int)stored;
}

size_t record_size(enum kpool_record what)
{
	static const size_t sizes[] = {
		[KPOOL_RECORD_INFO] = sizeof(struct kpool_info),
		[KPOOL_RECORD_LABEL] = sizeof(struct kpool_label),
		[KPOOL_RECORD_WORKER] = sizeof(struct kpool_worker),
		[KPOOL_RECORD_EVENT] = sizeof(struct kpool_event),
	};

	return (unsigned int)what < ARRAY_SIZE(sizes) ? sizes[what] : 0;
}

/* Returns how many records it stored in the @size bytes at @records. See KPOOL_IOC_INSPECT. */
int exec_inspect(struct executor *ex, enum kpool_record what, u64 index, void *records, size_t size)
{
	if (!record_size(what))
		return -EINVAL;
	if (size < record_size(what))
		return -EMSGSIZE;

	switch (what) {
	case KPOOL_RECORD_INFO:
		return read_info(ex, records);
	case KPOOL_RECORD_LABEL:
		return read_label(ex, index, records);
	case KPOOL_RECORD_WORKER:
		return read_workers(ex, index, records, size / record_size(what));
	default:
		return read_event(ex, index, records);
	}
}
