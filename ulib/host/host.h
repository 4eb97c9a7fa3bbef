/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a process gives a pool on either engine: threads, and a place across fork. */
#ifndef KPOOL_HOST_H
#define KPOOL_HOST_H

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "descriptor.h"
#include "executor/api/api.h"

struct host_ops {
	/* One round of the service thread. False when nothing more can come. */
	bool (*serve)(struct host *host);
	/* Async-signal-safe. */
	void (*request_shutdown)(struct host *host, unsigned int flags);
	/* Closes the descriptors, in the child of a fork too. */
	void (*disconnect)(struct host *host);
	/* The rest are optional. The service thread has started. */
	int (*start)(struct host *host);
	/* The creator has let go; threads may leave once the pool has terminated. */
	void (*release)(struct host *host);
	/* The process is exiting: leave no file behind. */
	void (*withdraw)(struct host *host);
	/* Frees what the engine has allocated. */
	void (*destroy)(struct host *host);
};

/* I: constant once the service thread runs.  L: protected by lock. */
struct host {
	const struct host_ops *ops; /* I */
	struct kpool *pool; /* I: first in the one allocation that holds the host too */
	struct list_head registered; /* see registry.c */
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

static inline u64 to_u64(const void *pointer)
{
	return (uintptr_t)pointer;
}

static inline void *from_u64(u64 address)
{
	return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* host.c */
void host_init(struct host *host, struct kpool *pool, const struct host_ops *ops);
void host_free(struct host *host);

/* threads.c */
int host_start_service(struct host *host, const struct kpool_config *config,
		       struct kpool_error *why);
int host_start_helper(struct host *host, const char *prefix, void (*run)(void *arg), void *arg);
void host_join(struct host *host);
void host_abandon(struct host *host);

/* signal.c */
int claim_interrupt_signal(int signal, struct kpool_error *why);

/* registry.c */
void registry_add(struct host *host);
void registry_remove(struct host *host);

/* engine/embedded.c */
int embedded_create(const struct pool_plan *plan, struct host **host, struct kpool_error *why);

/* engine/connect.c. kernel_create() takes over @fd. */
int kernel_open_device(void);
int kernel_create(int fd, const struct pool_plan *plan, struct host **host,
		  struct kpool_error *why);

#endif
