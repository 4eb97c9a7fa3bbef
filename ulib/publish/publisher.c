// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Where a pool is published, and the life of its control thread. */
#include "publisher.h"

/* Leaves *@result alone for a pool that stays out of sight. */
int publisher_open(struct local_pool *local, const struct kpool_config *config,
		   struct publisher **result, struct kpool_error *why)
{
	if (config->engine == KPOOL_ENGINE_KERNEL)
		return relay_open(local, result, why);
	if (!config->name)
		return 0;
	if (config->engine == KPOOL_ENGINE_AUTO && config->workers == KPOOL_WORKERS_PROCESS &&
	    !relay_open(local, result, NULL))
		return 0;
	return server_open(local, result, why);
}

/* A pool stays in view while it drains, and after that until it is destroyed. */
static void control_main(void *arg)
{
	struct publisher *publisher = arg;
	bool last;

	do
		last = READ_ONCE(publisher->released) &&
		       exec_state(publisher->target.ex) == KPOOL_TERMINATED;
	while (publisher->ops->serve(publisher, !last) && !last);
	publisher->ops->withdraw(publisher);
}

int publisher_start(struct publisher *publisher, struct host *host)
{
	return host_start_helper(host, "kpool-ctl/", control_main, publisher);
}

/* There may be a new state or event. */
void publisher_notify(struct publisher *publisher)
{
	publisher->ops->wake(publisher);
}

/* The service thread calls this whenever it has something to do. No task's path does. */
void publisher_note_activity(struct publisher *publisher)
{
	if (READ_ONCE(publisher->resting) && xchg(&publisher->resting, false))
		publisher->ops->wake(publisher);
}

void publisher_release(struct publisher *publisher)
{
	WRITE_ONCE(publisher->released, true);
	publisher->ops->wake(publisher);
}

void publisher_close(struct publisher *publisher)
{
	publisher->ops->withdraw(publisher);
	publisher->ops->free(publisher);
}
