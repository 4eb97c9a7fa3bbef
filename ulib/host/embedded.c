// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A pool whose executor is in this process: any but one of kthreads. */
#include "executor/settings/config.h"
#include "host.h"
#include "publish/publisher.h"

#define REQUESTED (1U << 31)

struct embedded_pool {
	struct local_pool local;
	struct host host;
	struct publisher *publisher; /* if the pool is published */
	unsigned int request; /* REQUESTED and KPOOL_SHUTDOWN_NOW, from a signal handler */
};

#define embedded_of(pointer, member) container_of(pointer, struct embedded_pool, member)

static void arm(struct executor *ex, s64 when)
{
	bell_ring(&embedded_of(ex, local.exec)->host.bell);
}

static void notify(struct executor *ex)
{
	struct embedded_pool *embedded = embedded_of(ex, local.exec);

	bell_ring(&embedded->host.bell);
	if (embedded->publisher)
		publisher_notify(embedded->publisher);
}

static const struct executor_ops executor_ops = {
	.arm = arm,
	.notify = notify,
};

static bool serve(struct host *host)
{
	struct embedded_pool *embedded = embedded_of(host, host);
	struct executor *ex = &embedded->local.exec;
	/* Pairs with request_shutdown(). */
	unsigned int request = xchg(&embedded->request, 0);
	bool terminated;

	if (embedded->publisher)
		publisher_note_activity(embedded->publisher);
	if (request)
		exec_shutdown(ex, request & ~REQUESTED, NULL);
	if (!time_until(READ_ONCE(ex->armed)))
		exec_tick(ex);

	terminated = exec_state(ex) == KPOOL_TERMINATED;
	if (host_do_chore(host))
		return true;
	if (terminated)
		return false;

	bell_listen(&host->bell);
	if (READ_ONCE(ex->chores) || READ_ONCE(embedded->request) ||
	    exec_state(ex) == KPOOL_TERMINATED)
		host_sleep(host, 0);
	else
		host_sleep(host, READ_ONCE(ex->armed));
	return true;
}

static void request_shutdown(struct host *host, unsigned int flags)
{
	struct embedded_pool *embedded = embedded_of(host, host);

	/* Pairs with serve(). */
	__atomic_fetch_or(&embedded->request, REQUESTED | flags, __ATOMIC_SEQ_CST);
	bell_ring(&host->bell);
}

static void disconnect(struct host *host)
{
	struct publisher *publisher = embedded_of(host, host)->publisher;

	if (publisher)
		publisher_close(publisher);
}

static int start(struct host *host)
{
	struct publisher *publisher = embedded_of(host, host)->publisher;

	return publisher ? publisher_start(publisher, host) : 0;
}

static void release(struct host *host)
{
	struct publisher *publisher = embedded_of(host, host)->publisher;

	if (publisher)
		publisher_release(publisher);
}

static void withdraw(struct host *host)
{
	struct publisher *publisher = embedded_of(host, host)->publisher;

	if (publisher)
		publisher->ops->withdraw(publisher);
}

static void destroy(struct host *host)
{
	local_pool_destroy(&embedded_of(host, host)->local);
}

static const struct host_ops host_ops = {
	.serve = serve,
	.request_shutdown = request_shutdown,
	.disconnect = disconnect,
	.start = start,
	.release = release,
	.withdraw = withdraw,
	.destroy = destroy,
};

int embedded_create(const struct pool_plan *plan, struct host **host, struct kpool_error *why)
{
	struct embedded_pool *embedded = aligned_alloc(__alignof__(*embedded), sizeof(*embedded));
	int err;

	if (!embedded)
		return explain(why, -ENOMEM, "out of memory");

	memset(embedded, 0, sizeof(*embedded));
	err = local_pool_init(&embedded->local, plan, &executor_ops);
	if (err)
		explain(why, err, "out of memory");
	else
		err = publisher_open(&embedded->local, &plan->config, &embedded->publisher, why);
	if (err) {
		local_pool_destroy(&embedded->local);
		free(embedded);
		return err;
	}

	if (plan->config.workers == KPOOL_WORKERS_KTHREAD)
		embedded->local.pool.kind = POOL_FALLBACK;
	embedded->local.pool.creator_pid = getpid();
	embedded->local.pool.creator_uid = geteuid();
	host_init(&embedded->host, &embedded->local.pool, &host_ops);
	if (embedded->publisher)
		embedded->host.module_fd = embedded->publisher->module_fd;
	*host = &embedded->host;
	return 0;
}
