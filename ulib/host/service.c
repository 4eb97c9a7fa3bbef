// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The service thread, which lives from create to termination and does what falls to no caller. */
#include <sched.h>
#include <sys/resource.h>

#include "executor/settings/config.h"
#include "host.h"

struct service {
	struct host *host;
	bool finished;
};

static void *service_main(void *arg);

/* A callback that ends the service thread must not take the pool with it. */
static void leave_service(struct service *service)
{
	sched_service_end(service->host);
	while (!service->finished && !pool_is_orphaned(service->host->pool) &&
	       host_thread_create(service->host, service_main, service->host, workable_stack(0)))
		kpool_sleep(10 * NSEC_PER_MSEC);
	host_thread_leave(service->host);
}

static void *service_main(void *arg)
{
	struct service service __cleanup(leave_service) = { .host = arg };
	struct host *host = service.host;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	host_thread_enter(host, "kpool-svc/");
	sched_service_begin(host);
	while (!pool_is_orphaned(host->pool) && host->ops->serve(host))
		continue;
	service.finished = true;
	starter_stop(host);
	return NULL;
}

/* The handshake with a service thread that has to move before the pool is handed out. */
struct placement {
	struct host *host;
	const struct kpool_config *config;
	struct kpool_error *why;
	struct completion done;
	int err;
};

static int take_place(const struct kpool_config *config, struct kpool_error *why)
{
	if (config->cpus && sched_setaffinity(0, config->cpus_size, config->cpus))
		return explain(why, -errno, "the CPU set holds no CPU that this process may use");
	if (config->nice != KPOOL_INHERIT_NICE && setpriority(PRIO_PROCESS, 0, config->nice))
		return explain(why, -errno, "this process may not lower its nice value to %d",
			       config->nice);
	return 0;
}

static void *placed_service_main(void *arg)
{
	struct placement *placement = arg;
	struct host *host = placement->host;
	int err = take_place(placement->config, placement->why);

	placement->err = err;
	complete(&placement->done);
	if (!err)
		return service_main(host);

	host_thread_leave(host);
	return NULL;
}

static int choose_stack(struct host *host, size_t wanted, struct kpool_error *why)
{
	if (wanted && (wanted < (size_t)PTHREAD_STACK_MIN || wanted > SSIZE_MAX))
		return explain(why, -ERANGE, "stack_size %zu is not between %zu and %zu", wanted,
			       (size_t)PTHREAD_STACK_MIN, (size_t)SSIZE_MAX);
	host->stack_size = workable_stack(wanted);
	return 0;
}

int host_start_service(struct host *host, const struct kpool_config *config,
		       struct kpool_error *why)
{
	struct placement placement = { .host = host, .config = config, .why = why };
	bool placed = config->cpus || config->nice != KPOOL_INHERIT_NICE;
	size_t stack_size;
	int err;

	err = choose_stack(host, config->stack_size, why) ?: signals_init(host, config, why);
	if (err)
		return err;

	/* No smaller than a worker's, so that a stack that can never be had fails here. */
	stack_size = max(host->stack_size, workable_stack(0));
	starter_init(host);
	init_completion(&placement.done);
	if (placed)
		err = host_thread_create(host, placed_service_main, &placement, stack_size);
	else
		err = host_thread_create(host, service_main, host, stack_size);
	if (err)
		return explain(why, err, "cannot start a thread with a stack of %zu bytes: %s",
			       stack_size, strerror(-err));

	host->has_service = true;
	if (placed)
		completion_wait(&placement.done, KPOOL_FOREVER, false);
	if (placement.err)
		host_join(host);
	return placement.err;
}
