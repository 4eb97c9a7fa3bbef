// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * This side's copies of the module's duties. The module decides which runs are
 * interrupted, and this side tells their threads. One that is not on the list
 * yet is found the next time: the module repeats an interrupt until the run ends.
 */
#include "remote.h"

#define SERIALS_ON_STACK 64

static void interrupt(struct runner *runner)
{
	WRITE_ONCE(runner->interrupted, true);
	thread_interrupt(runner->thread);
}

/* Returns the kind of duty. Without a duty, nothing of the pool is touched. */
int runner_adopt(struct remote_pool *remote, struct runner *runner, const struct kpool_duty *duty)
{
	runner->task = from_u64(duty->tag);
	runner->thread = thread_self();
	runner->serial = duty->serial;
	runner->duty = duty->kind;
	runner->result = duty->result;
	runner->id = duty->id;
	runner->interrupted = false;
	if (runner->duty == KPOOL_DUTY_RUN) {
		spin_take(&remote->runners_lock);
		list_add(&runner->node, &remote->runners);
		if (duty->interrupted)
			interrupt(runner);
		spin_drop(&remote->runners_lock);
	}
	return runner->duty;
}

void runner_conclude(struct remote_pool *remote, struct runner *runner)
{
	if (runner->duty == KPOOL_DUTY_RUN) {
		spin_take(&remote->runners_lock);
		list_del(&runner->node);
		spin_drop(&remote->runners_lock);
	}
	if (runner->interrupted)
		thread_clear_interrupt();
	runner->interrupted = false;
	runner->duty = KPOOL_DUTY_NONE;
}

static int compare_serials(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static int list_interrupted(struct remote_pool *remote, u64 *serials, unsigned int count)
{
	struct kpool_ioc_interrupted arg = { sizeof(arg), count, to_u64(serials) };

	return remote->is_socket ? 0 : device_call(remote->fd, KPOOL_IOC_INTERRUPTED, &arg);
}

static void interrupt_listed(struct remote_pool *remote, u64 *serials, unsigned int count)
{
	struct runner *runner;

	qsort(serials, count, sizeof(*serials), compare_serials);
	spin_take(&remote->runners_lock);
	list_for_each_entry(runner, &remote->runners, node) {
		if (bsearch(&runner->serial, serials, count, sizeof(*serials), compare_serials))
			interrupt(runner);
	}
	spin_drop(&remote->runners_lock);
}

void deliver_interrupts(struct remote_pool *remote)
{
	u64 few[SERIALS_ON_STACK], *many;
	int count = list_interrupted(remote, few, SERIALS_ON_STACK);

	if (count > 0)
		interrupt_listed(remote, few, min(count, SERIALS_ON_STACK));
	if (count <= SERIALS_ON_STACK)
		return;

	many = calloc(count, sizeof(*many));
	count = many ? min(count, list_interrupted(remote, many, count)) : 0;
	if (count > 0)
		interrupt_listed(remote, many, count);
	free(many);
}
