/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The kernel engine: a pool whose executor is behind /dev/kpool. A task's tag is its address. */
#ifndef KPOOL_ENGINE_REMOTE_H
#define KPOOL_ENGINE_REMOTE_H

#include <liburing.h>

#include "host.h"

struct remote_pool {
	struct kpool pool;
	struct host host;
	int fd;

	/* For operations, if io_uring is allowed. Only the service thread reads completions. */
	bool has_ring;
	struct mutex submit_lock;
	struct io_uring ring;

	/* The RUN duties of this process, for interrupts to find. */
	struct kpool_spinlock runners_lock;
	struct list_head runners;
};

#define remote_of(pointer, member) container_of(pointer, struct remote_pool, member)

static inline u64 to_u64(const void *pointer)
{
	return (uintptr_t)pointer;
}

static inline struct kpool_task *task_of_tag(u64 tag)
{
	return (struct kpool_task *)(uintptr_t)tag; /* NOLINT(performance-no-int-to-ptr) */
}

/* remote.c */
extern const struct engine remote_engine;
int device_call(int fd, unsigned long command, void *arg);

/* runners.c */
int runner_adopt(struct remote_pool *remote, struct runner *runner, const struct kpool_duty *duty);
void runner_conclude(struct remote_pool *remote, struct runner *runner);
void deliver_interrupts(struct remote_pool *remote);

/* ring.c */
void ring_open(struct remote_pool *remote);
int ring_submit(struct remote_pool *remote, struct kpool_ioc_submit *arg);
bool ring_reap(struct remote_pool *remote, struct kpool_duty *duty);

#endif
