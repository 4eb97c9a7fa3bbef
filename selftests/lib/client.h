/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A client of /dev/kpool that owes nothing to the library. */
#ifndef SELFTESTS_CLIENT_H
#define SELFTESTS_CLIENT_H

#include <liburing.h>
#include <linux/kpool.h>

#include "machine.h"

#define NR_TAGS 32
#define RING_ENTRIES 4 /* and twice as many completions */
/* In place of a ring's IORING_SETUP_ flags. */
#define NO_RING (-1)
#define DEFERRING_RING (IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN)

#define ADDRESS(pointer) ((__u64)(uintptr_t)(pointer))

struct client {
	int fd;
	char pool[KPOOL_NAME_SIZE];
	int ring_flags;
	struct io_uring ring;
	/* By tag: results that have arrived and that the test has yet to ask for. */
	bool arrived[NR_TAGS];
	int results[NR_TAGS];
};

/* Asks for an unmanaged pool of kthreads, named "test". */
struct kpool_ioc_bind pool_of(unsigned int core, unsigned int max, unsigned int queue);
void set_value(struct kpool_values *values, enum kpool_key key, int64_t value);

/* A plain ring's flags or, before Linux 6.0, NO_RING. */
int ring_if_any(void);

void client_open(struct client *client, int ring_flags);
/* Both open the device first. A refused attach leaves it open and returns the error. */
void client_create(struct client *client, int ring_flags, struct kpool_ioc_bind arg);
int client_attach(struct client *client, int ring_flags, const char *pool);
void client_close(struct client *client);

/* By ioctl. These two return what the module does, with errors as negative numbers. */
int control(struct client *client, unsigned int command, void *arg);
/* On the ring, if there is one. Not for a submit that is accepted. */
int request(struct client *client, unsigned int command, void *arg);

struct io_uring_sqe *prepare_command(struct client *client, unsigned int command, void *arg,
				     uint64_t user_data);

struct kpool_ioc_submit nop_op(uint64_t tag);
struct kpool_ioc_submit sleep_op(uint64_t tag, int64_t ns);
struct kpool_ioc_submit digest_op(uint64_t tag, int fd, void *output);
struct kpool_ioc_submit copy_op(uint64_t tag, int from, int to, uint64_t *copied);

/* Returns once the pool has accepted it. */
void launch(struct client *client, struct kpool_ioc_submit arg);
/* Waits for it, from the ring if there is one. */
int result_of(struct client *client, uint64_t tag);
/* Waits for it from KPOOL_IOC_NEXT. */
int next_result_of(struct client *client, uint64_t tag);
/* The refusal, or the result. */
int outcome(struct client *client, struct kpool_ioc_submit arg);

struct kpool_stats query(struct client *client);
int cancel_tag(struct client *client, uint64_t tag, unsigned int flags);
int retune(struct client *client, enum kpool_key key, int64_t value);
int shut_down(struct client *client, unsigned int flags);
int await_pool(struct client *client, enum kpool_wait what, int64_t timeout_ns);
/* What poll() says of the device. */
int events_within(struct client *client, int64_t timeout_ns);

/* A file in memory: @text, and then a hole up to @size. */
int memory_file(const char *text, off_t size);

/* So large that hashing it never ends. */
#define ENDLESS (1LL << 40)

#endif
