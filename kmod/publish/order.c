// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* An order's life: queued for the program, then answered, dropped or kept for later. */
#include "device/arguments.h"
#include "mirror.h"

/* Beyond this many, a kept change of settings joins the one before it. */
#define MAX_KEPT KPOOL_EVENTS_KEPT

/* @actor may be NULL for an order that changes nothing. */
struct order *order_new(u32 command, const struct kpool_actor *actor)
{
	struct order *order = kzalloc(sizeof(*order), GFP_KERNEL_ACCOUNT);

	if (!order)
		return NULL;

	order->command = command;
	order->arg.size = argument_sizes(command).known;
	if (actor)
		order->actor = *actor;
	return order;
}

/* The caller goes on to order_await(). */
void order_queue(struct mirror *mirror, struct order *order)
{
	lockdep_assert_held(&mirror->lock);
	order->serial = ++mirror->last_serial;
	list_add_tail(&order->node, &mirror->orders);
	if (mirror->withdrawn)
		order_answer(mirror, order, -ECONNRESET);
	wake_up(&mirror->ordered);
}

void order_answer(struct mirror *mirror, struct order *order, int result)
{
	lockdep_assert_held(&mirror->lock);
	list_del(&order->node);
	if (order->kept) {
		mirror->nr_kept--;
		kfree(order);
		return;
	}

	order->result = result;
	WRITE_ONCE(order->answered, true);
	wake_up_all(&mirror->answered);
}

void mirror_want_report(struct mirror *mirror)
{
	/* Pairs with read_order(): the program's thread sees what the caller wrote before. */
	xchg(&mirror->report_due, true);
	wake_up(&mirror->ordered);
}

/* The program may be carrying out the first order, so that one cannot change. */
static struct order *kept_change_before(struct mirror *mirror, struct order *order)
{
	list_for_each_entry_continue_reverse(order, &mirror->orders, node) {
		if (order->kept && order->command == KPOOL_IOC_RECONFIGURE)
			return list_is_first(&order->node, &mirror->orders) ? NULL : order;
	}
	return NULL;
}

/* Returns false if @order is of no more use. */
static bool keep(struct mirror *mirror, struct order *order)
{
	struct order *earlier = NULL;

	if (order->command != KPOOL_IOC_RECONFIGURE && order->command != KPOOL_IOC_SHUTDOWN)
		return false;
	if (order->command == KPOOL_IOC_RECONFIGURE && mirror->nr_kept >= MAX_KEPT)
		earlier = kept_change_before(mirror, order);
	if (earlier) {
		values_overlay(&earlier->arg.reconfigure.settings,
			       &order->arg.reconfigure.settings);
		earlier->actor = order->actor;
		return false;
	}

	order->kept = true;
	mirror->nr_kept++;
	return true;
}

/*
 * Takes over @order, and returns the program's answer. With none in time it returns
 * -EHOSTDOWN, and a change of settings or a shutdown stays queued. @why is optional.
 */
int order_await(struct mirror *mirror, struct order *order, struct kpool_error *why)
{
	int result = -EHOSTDOWN;

	allowances_wait(mirror->allowances, &mirror->answered, &order->answered);

	mutex_lock(&mirror->lock);
	if (order->answered) {
		result = order->result;
		if (why)
			*why = order->arg.reconfigure.why;
	} else {
		mirror_want_report(mirror);
		if (keep(mirror, order))
			order = NULL;
		else
			list_del(&order->node);
	}
	mutex_unlock(&mirror->lock);

	kfree(order);
	return result;
}
