// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <errno.h>

#include "gate.h"

void gate_advance(struct gate *gate, enum progress from, enum progress to)
{
	int expected = from;

	if (!atomic_compare_exchange_strong(&gate->progress, &expected, to))
		gate->progress = BROKEN;
}

/* The signal is repeated until the task ends, and would keep this thread from resting. */
static void wait_undisturbed(struct gate *gate)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	while (sem_wait(&gate->released))
		;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Returns the letter that the task's done is to record. */
static int gate_run(struct kpool_task *task)
{
	struct gate *gate = (struct gate *)task;

	gate_advance(gate, WAITING, RUNNING);
	if (pthread_equal(pthread_self(), gate->submitter))
		return CALLER_RAN;

	while (!kpool_interrupted()) {
		if (!sem_wait(&gate->released))
			return kpool_interrupted() ? ENDED_INTERRUPTED : ENDED;
	}
	gate_advance(gate, RUNNING, INTERRUPTED);
	if (gate->stubborn)
		wait_undisturbed(gate);
	return ENDED_INTERRUPTED;
}

static void gate_done(struct kpool_task *task, int result)
{
	struct gate *gate = (struct gate *)task;

	if (result == -ECANCELED)
		gate_advance(gate, WAITING, DROPPED);
	else if (result == ENDED_INTERRUPTED)
		gate_advance(gate, INTERRUPTED, result);
	else if (result == ENDED || result == CALLER_RAN)
		gate_advance(gate, RUNNING, result);
	else
		gate->progress = BROKEN;
}

void gate_init(struct gate *gate, bool stubborn)
{
	*gate = (struct gate){
		.task = { .run = gate_run, .done = gate_done },
		.stubborn = stubborn,
		.submitter = pthread_self(),
		.progress = WAITING,
	};
	sem_init(&gate->released, 0, 0);
}
