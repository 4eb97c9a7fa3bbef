// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reading an executor, which may sleep, and keeping the figures of blocked submitters. */
#include "executor/core/internal.h"

static u64 blocked_time(struct executor *ex, s64 now)
{
	return ex->stats.blocked_ns + (u64)ex->stats.blocked_submitters * (now - ex->blocked_at);
}

/* A submitter begins to wait for room, with a @change of 1, or has finished, with -1. */
void count_blocked(struct executor *ex, int change)
{
	s64 now = clock_now();

	assert_locked(ex);
	ex->stats.blocked_ns = blocked_time(ex, now);
	ex->stats.blocked_submitters += change;
	ex->blocked_at = now;
}

/* Those that workers have run straight from their deques. */
static u64 count_members(struct executor *ex)
{
	u64 count = ex->members_run;
	struct worker *worker;

	mutex_assert_held(&ex->main_lock);
	list_for_each_entry(worker, &ex->workers, member)
		count += READ_ONCE(worker->members_run);
	return count;
}

static enum kpool_limit_reason limit_reason(struct executor *ex)
{
	if (!adaptive_is_on(ex))
		return ex->limit < ex->config.max_size ? KPOOL_LIMIT_BLOCKING :
							 KPOOL_LIMIT_MAX_SIZE;
	return adaptive_reason(ex);
}

/* A task that has been reported as ended counts as that, though its worker has yet to say so. */
static void read_stats(struct executor *ex, struct kpool_stats *stats, u64 members)
{
	unsigned int reporting = nr_reporting(ex);

	*stats = ex->stats;
	stats->state = exec_state(ex);
	/* relay_open() sets it for a program's pool that the module publishes. */
	stats->engine = stats->engine ?: PORT_ENGINE;
	stats->core_size = ex->config.core_size;
	stats->max_size = ex->config.max_size;
	stats->queue_capacity = ex->config.queue_capacity;
	stats->active = nr_active(ex);
	stats->pool_size = stats->active + ex->nr_idle;
	stats->largest_pool_size = ex->largest_size;
	stats->limit = ex->limit;
	stats->limit_reason = limit_reason(ex);
	stats->queued = nr_queued(ex) + nr_parked(ex);
	stats->starting = nr_ready(ex) - nr_queued(ex);
	stats->active -= reporting;
	stats->running = ex->nr_running - reporting;
	stats->accepted = ex->in.accepted + members;
	stats->completed = ex->out.completed + reporting + members;
	stats->discarded += stats->tasks_shed;
	stats->ended = stats->completed + stats->caller_ran + stats->discarded + stats->cancelled +
		       stats->expired + stats->removed;
	if (stats->blocked_submitters)
		stats->blocked_ns = blocked_time(ex, clock_now());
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
		u64 members = count_members(ex);
		s64 longest;

		exec_lock(ex);
		longest = ex->observer ? longest_run(ex) : 0;
		read_stats(ex, stats, members);
		stats->longest_run_ns = longest;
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
	bool found;

	spin_take(&ex->out.lock);
	found = ex->observer && index < ex->observer->nr_labels;
	if (found) {
		tallies_flush(ex);
		record_copy(label, size, ex->observer->labels[index], sizeof(struct kpool_label));
	}
	spin_drop(&ex->out.lock);
	return found;
}

static int read_event(struct executor *ex, u64 after, void *record, size_t size)
{
	const struct kpool_event *event;

	spin_take(&ex->out.lock);
	event = ex->observer ? event_after(ex->observer, after) : NULL;
	if (event)
		record_copy(record, size, event, sizeof(*event));
	spin_drop(&ex->out.lock);
	return !!event;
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
