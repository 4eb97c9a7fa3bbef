/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a process gives a pool on either engine: threads, and a place across fork. */
#ifndef KPOOL_HOST_H
#define KPOOL_HOST_H

#include <pthread.h>
#include <signal.h>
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

/* Constant once the service thread runs. */
struct signals {
	int interrupt; /* or 0 */
	sigset_t creators, helpers, workers; /* masks */
};

struct starter {
	struct list_head requests; /* protected by the host's lock */
	struct bell *listener; /* likewise. NULL while no thread can serve them. */
	bool separate; /* from the service thread, which alone uses this flag */
	struct bell bell; /* of the separate thread */
};

/* I: constant once the service thread runs.  L: protected by lock. */
struct host {
	const struct host_ops *ops; /* I */
	struct kpool *pool; /* I: first in the one allocation that holds the host too */
	struct list_head registered; /* see registry.c */
	size_t stack_size; /* I: of workers */
	struct signals signals;
	struct starter starter;
	atomic_t nr_requesting; /* in a signal handler, which could not drop the last reference */
	int module_fd; /* I: the publisher's, or -1 */
	bool has_service; /* set by the creator */
	struct bell bell; /* of a local pool's service thread */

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

/* service.c */
int host_start_service(struct host *host, const struct kpool_config *config,
		       struct kpool_error *why);

/* starter.c */
void starter_init(struct host *host);
void starter_stop(struct host *host);
bool host_do_chore(struct host *host);
void host_sleep(struct host *host, s64 deadline);

/* threads.c */
size_t workable_stack(size_t wanted);
int host_thread_create(struct host *host, void *(*routine)(void *), void *arg, size_t stack_size);
void host_thread_enter(struct host *host, const char *prefix);
void host_thread_leave(struct host *host);
int host_start_helper(struct host *host, const char *prefix, void (*run)(void *arg), void *arg);
void host_join(struct host *host);
void host_abandon(struct host *host);

/* signal.c */
int signals_init(struct host *host, const struct kpool_config *config, struct kpool_error *why);
void signals_release(struct host *host);
void signals_block(struct host *host, sigset_t *before);
void signals_enter_thread(struct host *host);
void signals_enter_worker(struct host *host);
void signals_leave_thread(struct host *host);
void signals_in_child(void);

/* publish/sched.c */
void sched_service_begin(struct host *host);
void sched_service_end(struct host *host);

/* registry.c */
void registry_lock(void);
void registry_unlock(void);
void registry_add(struct host *host);
void registry_remove(struct host *host);

/* module.c */
int module_open(struct kpool_error *why);
int device_call(int fd, unsigned long command, void *arg);
int module_explain(int err, const struct kpool_error *reason, struct kpool_error *why);

/* embedded.c */
int embedded_create(const struct pool_plan *plan, struct host **host, struct kpool_error *why);

/* offload/connect.c. offload_create() takes over @fd. */
int offload_create(int fd, const struct pool_plan *plan, struct host **host,
		   struct kpool_error *why);

#endif
