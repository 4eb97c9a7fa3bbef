// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Carries the endings of tasks to an event loop. It is only a done callback,
 * so it serves either engine and both kinds of worker.
 */
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "executor/api/api.h"

#include "descriptor.h"

/* IORING_OP_MSG_RING, which liburing 2.1 lacks. */
#define OP_MSG_RING 40

/*
 * I: constant after creation.  L: protected by lock.  R: by reap_lock, which comes first.
 * A: atomic.
 *
 * A result becomes visible and leaves the held count in one hold of a lock,
 * so whoever has seen the last result can destroy the loop at once.
 */
struct kpool_loop {
	bool uring; /* I */
	int fd; /* I: the program's ring, or an eventfd that is 1 while readable is set */
	int error; /* A: why a CQE could not be posted */

	/* The reaper takes over all that has ended in one step, and leaves lock to the workers. */
	pthread_mutex_t reap_lock ____cacheline_aligned;
	struct kpool_loop_request *taken; /* R */
	unsigned long held; /* A */

	pthread_mutex_t lock ____cacheline_aligned;
	struct kpool_loop_request *first, *last; /* L: ended and not taken */
	bool readable; /* L: first or taken is set */
	struct io_uring sender; /* L: the program's own submission queue is not ours to use */
};

/* System calls under the lock are cancellation points, and must not end the thread. */
static int loop_lock(struct kpool_loop *loop)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&loop->lock);
	return cancel_state;
}

static void loop_unlock(struct kpool_loop *loop, int cancel_state)
{
	pthread_mutex_unlock(&loop->lock);
	pthread_setcancelstate(cancel_state, NULL);
}

/* The last touch of a request: from here on its owner may free it. */
static void let_go(struct kpool_loop *loop, struct kpool_loop_request *request)
{
	/* Pairs with kpool_loop_submit() and kpool_loop_holds(). */
	__atomic_store_n(&request->loop, NULL, __ATOMIC_RELEASE);
	/* Pairs with kpool_loop_destroy(). */
	__atomic_fetch_sub(&loop->held, 1, __ATOMIC_RELEASE);
}

/*
 * A full completion queue is no error: the kernel keeps the surplus on a list.
 * -EOVERFLOW says that it had no memory for the entry.
 */
static bool should_retry(int err)
{
	static const struct timespec pause = { .tv_nsec = 1000000 };

	if (err != -ENOMEM && err != -EAGAIN && err != -EOVERFLOW)
		return err == -EINTR;

	nanosleep(&pause, NULL);
	return true;
}

/*
 * Waits for the message's own completion. io_uring cancels what a thread has in
 * flight when it exits, and this one may be a worker that is about to retire.
 */
static int send_message(struct kpool_loop *loop, uint64_t user_data, int result)
{
	struct io_uring_cqe *cqe;
	int ret;

	io_uring_prep_rw(OP_MSG_RING, io_uring_get_sqe(&loop->sender), loop->fd, NULL, result,
			 user_data);
	do {
		ret = io_uring_submit(&loop->sender);
		if (ret >= 0)
			ret = io_uring_wait_cqe(&loop->sender, &cqe);
	} while (should_retry(ret));
	if (ret)
		return ret;

	ret = cqe->res;
	io_uring_cqe_seen(&loop->sender, cqe);
	return ret;
}

static void post_cqe(struct kpool_loop *loop, struct kpool_loop_request *request)
{
	uint64_t user_data = request->user_data;
	int result = request->result;
	int err;

	let_go(loop, request);
	/* The message that failed may still occupy the sender's only entry. */
	if (__atomic_load_n(&loop->error, __ATOMIC_RELAXED))
		return;

	do {
		err = send_message(loop, user_data, result);
	} while (should_retry(err));
	if (err < 0)
		__atomic_store_n(&loop->error, err, __ATOMIC_RELAXED);
}

static void append(struct kpool_loop *loop, struct kpool_loop_request *request)
{
	request->next = NULL;
	if (loop->first)
		loop->last->next = request;
	else
		loop->first = request;
	if (!loop->readable)
		eventfd_write(loop->fd, 1);
	loop->readable = true;
	loop->last = request;
}

static void report(struct kpool_task *task, int result)
{
	struct kpool_loop_request *request = (struct kpool_loop_request *)task;
	struct kpool_loop *loop = __atomic_load_n(&request->loop, __ATOMIC_RELAXED);
	int cancel_state;

	pool_task_reports(task);
	cancel_state = loop_lock(loop);
	task->done = NULL;
	request->result = result;
	if (loop->uring)
		post_cqe(loop, request);
	else
		append(loop, request);
	loop_unlock(loop, cancel_state);
}

int kpool_loop_submit(struct kpool_loop *loop, struct kpool *pool,
		      struct kpool_loop_request *request)
{
	int err = __atomic_load_n(&loop->error, __ATOMIC_RELAXED);
	struct kpool_loop *none = NULL;

	if (err)
		return err;
	/* Pairs with let_go(). */
	if (!__atomic_compare_exchange_n(&request->loop, &none, loop, false, __ATOMIC_ACQUIRE,
					 __ATOMIC_RELAXED))
		return -EALREADY;

	__atomic_fetch_add(&loop->held, 1, __ATOMIC_RELAXED);
	if (request->task.done) {
		let_go(loop, request);
		return -EINVAL;
	}

	request->task.done = report;
	err = kpool_execute(pool, &request->task);
	if (err < 0) {
		request->task.done = NULL;
		let_go(loop, request);
	}
	return err;
}

static void take_ended(struct kpool_loop *loop)
{
	int cancel_state = loop_lock(loop);
	eventfd_t count;

	loop->taken = loop->first;
	loop->first = NULL;
	if (loop->readable && !loop->taken)
		eventfd_read(loop->fd, &count);
	loop->readable = loop->taken;
	loop_unlock(loop, cancel_state);
}

struct kpool_loop_request *kpool_loop_reap(struct kpool_loop *loop)
{
	struct kpool_loop_request *request;

	pthread_mutex_lock(&loop->reap_lock);
	if (!loop->taken)
		take_ended(loop);
	request = loop->taken;
	if (request) {
		loop->taken = request->next;
		if (!loop->taken)
			take_ended(loop);
		let_go(loop, request);
	}
	pthread_mutex_unlock(&loop->reap_lock);
	return request;
}

bool kpool_loop_holds(const struct kpool_loop_request *request)
{
	/* Pairs with let_go(). */
	return __atomic_load_n(&request->loop, __ATOMIC_ACQUIRE);
}

int kpool_loop_fd(const struct kpool_loop *loop)
{
	return loop->uring ? -EINVAL : loop->fd;
}

/* Linux has messages from 5.18 on. A sandbox may forbid the question, and yet allow them. */
static int sender_init(struct io_uring *sender)
{
	int err = ring_init_above_stdio(1, sender);
	struct io_uring_probe *probe;

	if (err)
		return err;

	probe = io_uring_get_probe_ring(sender);
	if (probe && !io_uring_opcode_supported(probe, OP_MSG_RING)) {
		io_uring_queue_exit(sender);
		err = -EOPNOTSUPP;
	}
	io_uring_free_probe(probe);
	return err;
}

/* Takes over @fd, which is the result of the call that opened it. */
static int loop_create(int fd, bool uring, struct kpool_loop **created)
{
	struct kpool_loop *loop;
	int err = -ENOMEM;

	if (fd < 0)
		return -errno;

	loop = aligned_alloc(_Alignof(struct kpool_loop), sizeof(*loop));
	if (!loop)
		goto err_close;
	*loop = (struct kpool_loop){
		.uring = uring,
		.fd = fd,
		.reap_lock = PTHREAD_MUTEX_INITIALIZER,
		.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
	};
	if (uring) {
		err = sender_init(&loop->sender);
		if (err)
			goto err_free;
	}
	*created = loop;
	return 0;

err_free:
	free(loop);
err_close:
	close(fd);
	return err;
}

int kpool_loop_create(struct kpool_loop **loop)
{
	return loop_create(fd_above_stdio(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)), false, loop);
}

int kpool_loop_create_uring(int ring_fd, struct kpool_loop **loop)
{
	/* Does nothing, but fails as a message would, while there is a caller to tell. */
	if (syscall(SYS_io_uring_enter, ring_fd, 0, 0, 0, NULL, 0UL) < 0)
		return -errno;

	/* With the program's own number, a result could reach whichever ring reuses it. */
	return loop_create(fcntl(ring_fd, F_DUPFD_CLOEXEC, FIRST_OWN_FD), true, loop);
}

int kpool_loop_destroy(struct kpool_loop *loop)
{
	int cancel_state, err;
	bool busy;

	if (!loop)
		return 0;

	pthread_mutex_lock(&loop->reap_lock);
	cancel_state = loop_lock(loop);
	/* Pairs with let_go(). */
	busy = __atomic_load_n(&loop->held, __ATOMIC_ACQUIRE);
	loop_unlock(loop, cancel_state);
	pthread_mutex_unlock(&loop->reap_lock);
	if (busy)
		return -EBUSY;

	err = loop->error;
	if (loop->uring)
		io_uring_queue_exit(&loop->sender);
	close(loop->fd);
	pthread_mutex_destroy(&loop->lock);
	pthread_mutex_destroy(&loop->reap_lock);
	free(loop);
	return err;
}
