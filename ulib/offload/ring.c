// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Operations through io_uring. The module takes or refuses a command while
 * io_uring_submit() runs, and says which in the command's argument. So a refusal
 * is returned at once, and the service thread sees results alone.
 */
#include "remote.h"

#define SQ_ENTRIES 4
#define CQ_ENTRIES 1024

static int issue(struct remote_pool *remote, unsigned int command, void *arg, u64 user_data)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&remote->ring);

	if (!sqe) {
		io_uring_submit(&remote->ring);
		return -EAGAIN;
	}

	*sqe = (struct io_uring_sqe){ .opcode = IORING_OP_URING_CMD, .fd = remote->fd };
	sqe->cmd_op = command;
	sqe->addr3 = to_u64(arg); /* the first 8 bytes of cmd */
	sqe->user_data = user_data;
	io_uring_submit(&remote->ring);
	if (!io_uring_sq_ready(&remote->ring))
		return 0;

	/* The entry cannot be taken back, and its argument is about to go. */
	*sqe = (struct io_uring_sqe){ .opcode = IORING_OP_NOP };
	return -EAGAIN;
}

/* A sysctl, a seccomp filter or a security module may forbid the ring or its commands. */
void ring_open(struct remote_pool *remote)
{
	struct io_uring_params params = {
		.flags = IORING_SETUP_CQSIZE,
		.cq_entries = CQ_ENTRIES,
	};
	struct kpool_ioc_query probe = { .size = sizeof(probe) };
	struct io_uring_cqe *cqe;

	if (io_uring_queue_init_params(SQ_ENTRIES, &remote->ring, &params))
		return;

	remote->has_ring = !issue(remote, KPOOL_IOC_QUERY, &probe, 0) && probe.stats.engine;
	if (!io_uring_peek_cqe(&remote->ring, &cqe))
		io_uring_cqe_seen(&remote->ring, cqe);
	if (!remote->has_ring)
		io_uring_queue_exit(&remote->ring);
}

/* Returns -EAGAIN if nothing happened and the ioctl has to do it. */
int ring_submit(struct remote_pool *remote, struct kpool_ioc_submit *arg)
{
	int err;

	arg->flags |= KPOOL_SUBMIT_TRY;
	mutex_lock(&remote->lock);
	err = issue(remote, KPOOL_IOC_SUBMIT, arg, arg->tag);
	mutex_unlock(&remote->lock);
	arg->flags &= ~KPOOL_SUBMIT_TRY;
	return err ? err : arg->duty.result;
}

bool ring_reap(struct remote_pool *remote, struct kpool_duty *reply)
{
	struct io_uring_cqe *cqe;

	while (!io_uring_peek_cqe(&remote->ring, &cqe)) {
		*reply = (struct kpool_duty){
			.kind = KPOOL_DUTY_END,
			.result = cqe->res,
			.tag = cqe->user_data,
		};
		io_uring_cqe_seen(&remote->ring, cqe);
		if (reply->tag && reply->result != KPOOL_RESULT_ELSEWHERE)
			return true;
	}
	return false;
}
