// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Interrupts. The flag is the truth; waking or signalling the thread only makes it
 * look. A signal that lands just before a system call is lost on it, so each
 * interrupt is sent again, ever more slowly, until its thread withdraws it.
 */
#include "internal.h"

#define RESEND_MIN_NS NSEC_PER_MSEC
#define RESEND_MAX_NS (256 * NSEC_PER_MSEC)

void interrupt_raise(struct executor *ex, struct interrupt *interrupt, struct port_thread *thread)
{
	assert_locked(ex);
	if (interrupt->raised)
		return;

	interrupt->thread = thread;
	interrupt->gap = RESEND_MIN_NS;
	list_add_tail(&interrupt->unsent, &ex->to_interrupt);
	WRITE_ONCE(interrupt->raised, true);
	ex->news = true;
}

/* On the interrupted thread, so that nothing of it reaches the next task. May drop the locks. */
void interrupt_withdraw(struct executor *ex, struct interrupt *interrupt)
{
	assert_locked(ex);
	if (!interrupt->raised || !interrupt->thread)
		return;

	if (list_empty(&interrupt->unsent))
		heap_remove(&ex->resends, &interrupt->resend);
	else
		list_del(&interrupt->unsent);
	interrupt->thread = NULL;
	exec_unlock(ex);
	thread_clear_interrupt();
	exec_lock(ex);
}

/* What does not fit is left to the next holder of the locks, or to the tick. */
void interrupts_send(struct executor *ex, struct wakeups *wakeups)
{
	while (!list_empty(&ex->to_interrupt) && wakeups_have_room(wakeups)) {
		struct interrupt *interrupt = list_first_entry(&ex->to_interrupt, struct interrupt,
							       unsent);

		list_del_init(&interrupt->unsent);
		heap_add(&ex->resends, &interrupt->resend, deadline_after(interrupt->gap));
		interrupt->gap = min_t(s64, interrupt->gap * 2, RESEND_MAX_NS);
		wakeup_prepare_interrupt(wakeups_add(wakeups), interrupt->thread);
	}
}

/* Returns false if none is due. */
bool interrupts_repeat_one(struct executor *ex, s64 now)
{
	struct interrupt *interrupt;

	if (heap_least(&ex->resends) > now)
		return false;

	interrupt = container_of(ex->resends.top, struct interrupt, resend);
	heap_remove(&ex->resends, &interrupt->resend);
	list_add_tail(&interrupt->unsent, &ex->to_interrupt);
	return true;
}

/* A first task takes the flag with it when its worker starts. */
void duty_interrupt(struct executor *ex, struct duty *duty)
{
	duty->plain = false;
	if (duty->kind == KPOOL_DUTY_RUN)
		interrupt_raise(ex, &duty->interrupt, duty->thread);
	else if (duty->kind == KPOOL_DUTY_SPAWN)
		WRITE_ONCE(duty->interrupt.raised, true);
}
