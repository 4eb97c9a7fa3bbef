// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * This side's copies of the module's duties. The module decides which runs are
 * interrupted, and this side tells their threads. One that is not on the list
 * yet is found the next time: the module repeats an interrupt until the run ends.
 */
#include "remote.h"

#define SERIALS_ON_STACK 64

static void interrupt(struct duty *duty)
{
	WRITE_ONCE(duty->interrupt.raised, true);
	thread_interrupt(duty->thread);
}

/* Returns the kind of duty. Without a duty, nothing of the pool is touched. */
int duty_adopt(struct remote_pool *remote, struct duty *duty, const struct kpool_duty *reply)
{
	duty->task = from_u64(reply->tag);
	duty->thread = thread_self();
	duty->serial = reply->serial;
	duty->kind = reply->kind;
	duty->result = reply->result;
	duty->id = reply->id;
	duty->interrupt.raised = false;
	if (duty->kind == KPOOL_DUTY_RUN) {
		spin_take(&remote->duties_lock);
		list_add(&duty->node, &remote->duties);
		if (reply->interrupted)
			interrupt(duty);
		spin_drop(&remote->duties_lock);
	}
	return duty->kind;
}

void duty_forget(struct remote_pool *remote, struct duty *duty)
{
	if (duty->kind == KPOOL_DUTY_RUN) {
		spin_take(&remote->duties_lock);
		list_del(&duty->node);
		spin_drop(&remote->duties_lock);
	}
	if (duty->interrupt.raised)
		thread_clear_interrupt();
	duty->interrupt.raised = false;
	duty->kind = KPOOL_DUTY_NONE;
}

static int compare_serials(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static int list_interrupted(struct remote_pool *remote, u64 *serials, unsigned int count)
{
	struct kpool_ioc_interrupted arg = { sizeof(arg), count, to_u64(serials) };

	return remote->connection ? 0 : device_call(remote->fd, KPOOL_IOC_INTERRUPTED, &arg);
}

static void interrupt_listed(struct remote_pool *remote, u64 *serials, unsigned int count)
{
	struct duty *duty;

	qsort(serials, count, sizeof(*serials), compare_serials);
	spin_take(&remote->duties_lock);
	list_for_each_entry(duty, &remote->duties, node) {
		if (bsearch(&duty->serial, serials, count, sizeof(*serials), compare_serials))
			interrupt(duty);
	}
	spin_drop(&remote->duties_lock);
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
