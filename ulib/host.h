/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a process gives a pool on either engine: threads, and a place across fork. */
#ifndef KPOOL_HOST_H
#define KPOOL_HOST_H

#include <pthread.h>

#include "api/pool.h"

struct host_ops {
	/* One round of the service thread. False when nothing more can come. */
	bool (*serve)(struct host *host);
	/* Async-signal-safe. */
	void (*request_shutdown)(struct host *host, unsigned int flags);
	/* Closes the descriptors, in the child of a fork too. */
	void (*disconnect)(struct host *host);
};

/* I: constant once the service thread runs.  L: protected by lock. */
struct host {
	const struct host_ops *ops; /* I */
	struct kpool *pool; /* I: first in the one allocation that holds the host too */
	struct list_head registered; /* see fork.c */
	size_t stack_size; /* I */
	int signal; /* I */
	pid_t service_tid; /* workers take their nice value and CPUs from this thread */

	struct mutex lock;
	unsigned int nr_threads; /* L: started and not yet leaving */
	bool has_leaver; /* L */
	pthread_t leaver; /* L: the last to leave. The next one joins it. */
	bool abandoned; /* L: the last to leave frees the pool */
	struct completion deserted;
};

/* host.c */
void host_init(struct host *host, struct kpool *pool, const struct host_ops *ops);
void host_free(struct host *host);

/* threads.c */
int host_start_service(struct host *host, const struct kpool_config *config,
		       struct kpool_error *why);
void host_join(struct host *host);
void host_abandon(struct host *host);

/* signal.c */
int claim_interrupt_signal(int signal, struct kpool_error *why);

/* fork.c */
void fork_register(struct host *host);
void fork_unregister(struct host *host);

/* engine/embedded.c */
int embedded_create(const struct kpool_config *config, struct host **host, struct kpool_error *why);

/* engine/kernel.c. Both take over @fd. */
int kernel_open_device(void);
int kernel_create(int fd, const struct kpool_config *config, struct host **host,
		  struct kpool_error *why);
int kernel_attach(int fd, const char *name, struct host **host, bool *may_submit);

#endif
