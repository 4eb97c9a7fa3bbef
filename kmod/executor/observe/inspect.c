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
	stats->limit = ex->limit;
	stats->limit_reason = ex->limit < ex->config.max_size ? KPOOL_LIMIT_BLOCKING :
								KPOOL_LIMIT_MAX_SIZE;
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

static noinline int read_info(struct executor *ex, void *record, size_t size)
{
	struct kpool_info info = {};

	mutex_lock(&ex->main_lock);
	info.workers = ex->config.workers;
	info.rules = ex->rules;
	info.intended = ex->intended;
	mutex_unlock(&ex->main_lock);
	record_copy(record, size, &info, sizeof(info));
	return 1;
}

static int read_label(struct executor *ex, u64 index, void *label, size_t size)
{
	struct worker *worker;
	bool found;

	spin_take(&ex->out.lock);
	list_for_each_entry(worker, &ex->workers, member)
		tally_flush(ex, &worker->tally);
	found = ex->observer && index < ex->observer->nr_labels;
	if (found)
		record_copy(label, size, ex->observer->labels[index], sizeof(struct kpool_label));
	spin_drop(&ex->out.lock);
	return found;
}

static int read_event(struct executor *ex, u64 after, void *event, size_t size)
{
	bool found;

	spin_take(&ex->out.lock);
	found = after < ex->stats.events;
	if (found && ex->stats.events - after > KPOOL_EVENTS_KEPT)
		after = ex->stats.events - KPOOL_EVENTS_KEPT;
	if (found)
		record_copy(event, size,
			    &ex->observer->events[(after + 1) & (KPOOL_EVENTS_KEPT - 1)],
			    sizeof(struct kpool_event));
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

static int read_workers(struct executor *ex, u64 first, char *views, size_t size, size_t count)
{
	struct kpool_worker view;
	struct worker *worker;
	size_t stored = 0;

	mutex_lock(&ex->main_lock);
	list_for_each_entry(worker, &ex->workers, member) {
		if (stored == count)
			break;
		if (first) {
			first--;
			continue;
		}
		read_worker(ex, worker, &view);
		record_copy(views + stored++ * size, size, &view, sizeof(view));
	}
	mutex_unlock(&ex->main_lock);
	return (int)stored;
}

/* Returns how many records it stored in the @size bytes at @records. See records.h for @what. */
int exec_inspect(struct executor *ex, enum kpool_record what, u64 index, void *records, size_t size)
{
	size_t each = record_size(what);

	if (!each)
		return -EINVAL;
	if (size < each)
		return -EMSGSIZE;

	switch (record_kind(what)) {
	case KPOOL_RECORD_INFO:
		return read_info(ex, records, each);
	case KPOOL_RECORD_LABEL:
		return read_label(ex, index, records, each);
	case KPOOL_RECORD_WORKER:
		return read_workers(ex, index, records, each, size / each);
	case KPOOL_RECORD_EVENT:
		return read_event(ex, index, records, each);
	default:
		return -EINVAL;
	}
}
