// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Every context switch of the host pays for the probes, so they are registered only
 * while a thread needs them. That patches the kernel's text under global locks, so it is
 * done by a work item, which no CPU quota can stop halfway, and undone only after a pause.
 */
#include <linux/tracepoint.h>

#include "host/host.h"
#include "sched.h"

#define LINGER HZ

static struct probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint; /* while registered; protected by probes_lock */
} probes[] = {
	{ "sched_wakeup", sched_note_wakeup },
	{ "sched_switch", sched_note_switch },
};

static DEFINE_MUTEX(probes_lock);
static atomic_t users; /* leaves 0 only under probes_lock, with every probe registered */

static void unregister_unused(struct work_struct *work)
{
	struct probe *probe;

	mutex_lock(&probes_lock);
	for (probe = probes; probe < probes + ARRAY_SIZE(probes) && !atomic_read(&users); probe++) {
		if (probe->tracepoint)
			tracepoint_probe_unregister(probe->tracepoint, probe->function, NULL);
		probe->tracepoint = NULL;
	}
	mutex_unlock(&probes_lock);
}

static DECLARE_DELAYED_WORK(unregistration, unregister_unused);

/* The scheduler does not export its tracepoints, but they can be found by name. */
static void register_if_named(struct tracepoint *tracepoint, void *data)
{
	struct probe *probe = data;

	if (!strcmp(tracepoint->name, probe->name) &&
	    !tracepoint_probe_register(tracepoint, probe->function, NULL))
		probe->tracepoint = tracepoint;
}

struct registration {
	struct work_struct work;
	int err;
};

static void register_all(struct work_struct *work)
{
	struct registration *registration = container_of(work, struct registration, work);
	struct probe *probe;

	mutex_lock(&probes_lock);
	for (probe = probes; probe < probes + ARRAY_SIZE(probes); probe++) {
		if (!probe->tracepoint)
			for_each_kernel_tracepoint(register_if_named, probe);
		if (!probe->tracepoint)
			registration->err = -EOPNOTSUPP;
	}
	if (registration->err) {
		mod_delayed_work(kpool_wq, &unregistration, 0);
	} else {
		/* Pairs with probes_get(): whoever finds a user finds the probes registered. */
		smp_mb__before_atomic();
		atomic_inc(&users);
	}
	mutex_unlock(&probes_lock);
}

/* May sleep. */
int probes_get(void)
{
	struct registration registration = {};

	/* Fully ordered if it succeeds. Pairs with register_all(). */
	if (atomic_inc_not_zero(&users))
		return 0;

	INIT_WORK_ONSTACK(&registration.work, register_all);
	/* Not on kpool_wq, which may be full of services that wait for their new kthreads. */
	schedule_work(&registration.work);
	flush_work(&registration.work);
	destroy_work_on_stack(&registration.work);
	return registration.err;
}

void probes_put(void)
{
	if (atomic_dec_and_test(&users))
		mod_delayed_work(kpool_wq, &unregistration, LINGER);
}

/* There are no users. */
void probes_exit(void)
{
	flush_delayed_work(&unregistration);
	tracepoint_synchronize_unregister();
}
