// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Scheduler events for a pool that the module publishes. Each thread joins as it starts
 * and leaves as it ends; in between, all passes through memory. If one cannot join,
 * the pool goes over to sampling.
 */
#include <sys/ioctl.h>

#include "host/host.h"

static void join(struct host *host, struct kpool_sched_thread *thread, struct bell *bell)
{
	struct executor *ex = pool_exec(host->pool);
	struct kpool_ioc_join arg = {
		.size = sizeof(arg),
		.pool = to_u64(&ex->events.pool),
		.thread = to_u64(thread),
		.bell = to_u64(&bell->listening),
	};

	exec_set_events(ex, !ioctl(host->module_fd, KPOOL_IOC_JOIN, &arg));
}

static void leave(struct host *host, struct kpool_sched_thread *thread)
{
	if (READ_ONCE(thread->id) && !pool_is_orphaned(host->pool))
		ioctl(host->module_fd, KPOOL_IOC_LEAVE, 0);
}

void host_worker_begin(struct kpool *pool, struct worker *worker)
{
	if (pool->host->module_fd >= 0)
		join(pool->host, &worker->sched, &thread_self()->bell);
}

void host_worker_end(struct kpool *pool, struct worker *worker)
{
	leave(pool->host, &worker->sched);
}

void sched_service_begin(struct host *host)
{
	if (host->module_fd >= 0)
		join(host, &pool_exec(host->pool)->events.service, &host->bell);
}

void sched_service_end(struct host *host)
{
	if (host->module_fd >= 0)
		leave(host, &pool_exec(host->pool)->events.service);
}
