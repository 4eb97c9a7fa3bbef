// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Creating a pool on the right engine, and freeing it. */
#include <strings.h>

#include "core/config.h"
#include "host.h"

void host_init(struct host *host, struct kpool *pool, const struct host_ops *ops)
{
	host->ops = ops;
	host->pool = pool;
	mutex_init(&host->lock);
	init_completion(&host->deserted);
	pool->host = host;
	fork_register(host);
}

void host_free(struct host *host)
{
	if (!host->pool->orphaned) {
		fork_unregister(host);
		host->ops->disconnect(host);
	}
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

static int explain_device(int err, struct kpool_error *why)
{
	const char *cure = "";

	if (err == -ENOENT || err == -ENODEV || err == -ENXIO)
		cure = "; load the kpool module";
	else if (err == -EACCES)
		cure = "; join the group kpool";
	return explain(why, err, "cannot open /dev/kpool: %s%s", strerror(-err), cure);
}

/* A pool that nobody can address gains nothing from paying a system call a task. */
static int create_on_engine(const struct kpool_config *config, struct host **host,
			    struct kpool_error *why)
{
	bool gains = config->name || config->workers == KPOOL_WORKERS_KTHREAD;
	int fd;

	if (config->engine == KPOOL_ENGINE_EMBEDDED ||
	    (config->engine == KPOOL_ENGINE_AUTO && !gains))
		return embedded_create(config, host, why);

	fd = kernel_open_device();
	if (fd >= 0)
		return kernel_create(fd, config, host, why);
	if (config->engine == KPOOL_ENGINE_KERNEL)
		return explain_device(fd, why);
	return embedded_create(config, host, why);
}

static int publish(struct host *host, int err, struct kpool **pool)
{
	if (err)
		host_free(host);
	else
		*pool = host->pool;
	return err;
}

int kpool_create_explained(const struct kpool_config *given, struct kpool **pool,
			   struct kpool_error *why)
{
	struct kpool_config config;
	struct host *host = NULL;
	int err;

	err = config_resolve(given, &config, why);
	if (!err)
		err = engine_from_environment(&config, why);
	if (!err)
		err = create_on_engine(&config, &host, why);
	if (!host)
		return err;

	host->pool->operations_only = config.workers == KPOOL_WORKERS_KTHREAD;
	err = claim_interrupt_signal(config.interrupt_signal, why);
	if (!err)
		err = host_start_service(host, &config, why);
	return publish(host, err, pool);
}

int kpool_create(const struct kpool_config *config, struct kpool **pool)
{
	return kpool_create_explained(config, pool, NULL);
}

int kpool_open(const char *name, struct kpool **pool)
{
	static const struct kpool_config defaults = KPOOL_CONFIG_INIT;
	int err = kernel_open_device();
	struct host *host;
	bool may_submit;

	if (err >= 0)
		err = kernel_attach(err, name, &host, &may_submit);
	if (err)
		return err;
	return publish(host, may_submit ? host_start_service(host, &defaults, NULL) : 0, pool);
}

int kpool_request_shutdown(struct kpool *pool, bool now)
{
	int saved_errno = errno;

	if (pool->orphaned)
		return -ECHILD;

	pool->host->ops->request_shutdown(pool->host, now ? KPOOL_SHUTDOWN_NOW : 0);
	errno = saved_errno;
	return 0;
}

void host_release(struct kpool *pool, bool wait)
{
	/* The frames of a thread that forked inside a task still point at the orphan. */
	if (pool->orphaned) {
		if (wait)
			host_free(pool->host);
		return;
	}

	pool->engine->shutdown(pool, pool->attached ? KPOOL_SHUTDOWN_DETACH : 0);
	if (wait) {
		host_join(pool->host);
		host_free(pool->host);
	} else {
		host_abandon(pool->host);
	}
}
