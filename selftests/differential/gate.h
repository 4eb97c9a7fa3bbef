/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A task that holds its worker until it is released: the twin of Gate.java. */
#ifndef DIFFERENTIAL_GATE_H
#define DIFFERENTIAL_GATE_H

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

#include <kpool.h>

/* The pool's interrupt_signal, so that an interrupt ends a wait as it does in Java. */
#define GATE_SIGNAL SIGURG

/* One letter of the trace. */
enum progress {
	WAITING = 'w',
	RUNNING = 'r',
	INTERRUPTED = 'i',
	ENDED = 'E',
	ENDED_INTERRUPTED = 'I',
	CALLER_RAN = 'C',
	DROPPED = 'D',
	HANDED_BACK = 'H',
	REFUSED = 'X',
	BROKEN = '!', /* began or ended twice, or with the wrong result; Java has no such letter */
};

struct gate {
	struct kpool_task task;
	bool stubborn; /* notes an interrupt and stays */
	pthread_t submitter;
	sem_t released;
	atomic_int progress;
};

void gate_init(struct gate *gate, bool stubborn);
void gate_advance(struct gate *gate, enum progress from, enum progress to);

#endif
