// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* How much of the calling thread's stack is kept free for the callbacks that it runs. */
#include <pthread.h>

#include "port.h"

#define LEAST_RESERVE (16 << 10)
#define MOST_RESERVE (256 << 10)

/* Without procfs the main thread's is unknown, and counts as having room. */
void thread_measure_stack(void)
{
	pthread_attr_t attributes;
	size_t size = 0;
	void *end = NULL;

	if (!pthread_getattr_np(pthread_self(), &attributes)) {
		pthread_attr_getstack(&attributes, &end, &size);
		pthread_attr_destroy(&attributes);
	}
	port_self.stack_end = (uintptr_t)end;
	port_self.stack_reserve = clamp_t(size_t, size / 4, LEAST_RESERVE, MOST_RESERVE);
}
