// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Creating a pool on the right engine, and freeing it. */
#include <strings.h>

#include "executor/settings/config.h"
#include "host.h"

void host_init(struct host *host, struct kpool *pool, const struct host_ops *ops)
{
	host->ops = ops;
	host->pool = pool;
	host->module_fd = -1;
	mutex_init(&host->lock);
	init_completion(&host->deserted);
	pool->host = host;
	registry_add(host);
}

/* Drops the creator's reference. Calls that are still under way have theirs. */
void host_free(struct host *host)
{
	pool_put(host->pool);
}

struct kpool *pool_get(struct kpool *pool)
{
	atomic_add(1, &pool->users);
	return pool;
}

void pool_put(struct kpool *pool)
{
	struct host *host = pool->host;

	happens_before(&pool->users);
	/* Pairs with every other pool_put(): the last sees all that their callers did. */
	if (!atomic_dec_and_test(&pool->users))
		return;

	happens_after(&pool->users);
	if (!pool_is_orphaned(host->pool)) {
		/* Pairs with kpool_request_shutdown(). */
		while (smp_load_acquire(&host->nr_requesting.counter))
			futex_wait(&host->nr_requesting.counter, 1, deadline_after(NSEC_PER_MSEC));
		registry_remove(host);
		host->ops->disconnect(host);
	}
	if (host->ops->destroy)
		host->ops->destroy(host);
	free(host->pool);
}

static int engine_from_environment(struct kpool_config *config, struct kpool_error *why)
{
	const char *name = secure_getenv("KPOOL_ENGINE");

	if (config->engine != KPOOL_ENGINE_AUTO || !name || !*name || !strcasecmp(name, "auto"))
		return 0;
	if (!strcasecmp(name, "kernel"))
		config->engine = KPOOL_ENGINE_KERNEL;
	else if (!strcasecmp(name, "embedded"))
		config->engine = KPOOL_ENGINE_EMBEDDED;
	else
		return explain(why, -EINVAL, "KPOOL_ENGINE is neither 'kernel' nor 'embedded'");
	return 0;
}

/* Only kthreads need the module's executor. Whatever keeps an AUTO pool from it, the pool runs. */
static int create_on_engine(const struct pool_plan *plan, struct host **host,
			    struct kpool_error *why)
{
	const struct kpool_config *config = &plan->config;
	int fd, err;

	if (config->engine == KPOOL_ENGINE_EMBEDDED || config->workers != KPOOL_WORKERS_KTHREAD)
		return embedded_create(plan, host, why);

	fd = module_open(why);
	err = fd < 0 ? fd : offload_create(fd, plan, host, why);
	if (!err || config->engine == KPOOL_ENGINE_KERNEL)
		return err;
	return embedded_create(plan, host, why);
}

int kpool_create_explained(const struct kpool_config *config, struct kpool **pool,
			   struct kpool_error *why)
{
	struct host *host = NULL;
	struct pool_plan plan;
	int err;

	err = config_prepare(&plan, config, why);
	if (!err)
		err = engine_from_environment(&plan.config, why);
	if (!err)
		err = create_on_engine(&plan, &host, why);
	if (!host)
		return err;

	err = host_start_service(host, &plan.config, why);
	if (err) {
		host_free(host);
		return err;
	}

	err = host->ops->start ? host->ops->start(host) : 0;
	if (err) {
		kpool_destroy(host->pool);
		return explain(why, err, "cannot start a thread: %s", strerror(-err));
	}
	*pool = host->pool;
	return 0;
}

int kpool_create(const struct kpool_config *config, struct kpool **pool)
{
	return kpool_create_explained(config, pool, NULL);
}

int kpool_request_shutdown(struct kpool *pool, bool now)
{
	struct host *host = pool->host;
	int saved_errno = errno;

	if (pool_is_orphaned(pool))
		return -ECHILD;
	if (pool_is_handle(pool))
		return -EPERM;

	atomic_add(1, &host->nr_requesting);
	host->ops->request_shutdown(host, now ? KPOOL_SHUTDOWN_NOW : 0);
	/* Pairs with pool_put(), which may then free the host. */
	atomic_sub(1, &host->nr_requesting);
	errno = saved_errno;
	return 0;
}

void host_release(struct kpool *pool, bool wait)
{
	/* The frames of a thread that forked inside a task still point at the orphan. */
	if (pool_is_orphaned(pool)) {
		if (wait)
			host_free(pool->host);
		return;
	}

	pool->engine->shutdown(pool, pool_is_handle(pool) ? KPOOL_SHUTDOWN_DETACH : 0);
	if (pool->host->ops->release)
		pool->host->ops->release(pool->host);
	if (wait) {
		host_join(pool->host);
		host_free(pool->host);
	} else {
		host_abandon(pool->host);
	}
}
