// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The operations that are one call or none: nop, sleep, fsync, and other modules' own. */
#include <errno.h>
#include <unistd.h>

#include "ops.h"

static int nop_fallback(struct kpool_task *task)
{
	return 0;
}

void kpool_prep_nop(struct kpool_task *task)
{
	struct kpool_op op = { .opcode = KPOOL_OP_NOP };

	prep(task, &op, NULL, nop_fallback);
}

static int sleep_check(const struct kpool_op *op)
{
	return operands_are_valid(op) ? 0 : -EINVAL;
}

static int sleep_fallback(struct kpool_task *task)
{
	return kpool_sleep(task->priv.op.length);
}

void kpool_prep_sleep(struct kpool_task *task, int64_t ns)
{
	struct kpool_op op = { .opcode = KPOOL_OP_SLEEP, .length = ns };

	prep(task, &op, sleep_check, sleep_fallback);
}

static int fsync_check(const struct kpool_op *op)
{
	if (!operands_are_valid(op))
		return -EINVAL;
	return check_regular_file(op->fd, ACCESS_ANY);
}

static int fsync_fallback(struct kpool_task *task)
{
	const struct kpool_op *op = &task->priv.op;
	int (*flush)(int fd) = op->arg & KPOOL_FSYNC_DATA ? fdatasync : fsync;

	return TEMP_FAILURE_RETRY(flush(op->fd)) ? -errno : 0;
}

void kpool_prep_fsync(struct kpool_task *task, int fd, unsigned int flags)
{
	struct kpool_op op = { .opcode = KPOOL_OP_FSYNC, .fd = fd, .arg = flags };

	prep(task, &op, fsync_check, fsync_fallback);
}

static int missing_check(const struct kpool_op *op)
{
	return -EBADRQC;
}

/* A pool of kthreads accepts the task, and KPOOL_REJECT_CALLER_RUNS may still bring it here. */
static int missing_fallback(struct kpool_task *task)
{
	return -EBADRQC;
}

void kpool_prep_custom(struct kpool_task *task, const struct kpool_op *op,
		       int (*fallback)(struct kpool_task *task))
{
	if (fallback)
		prep(task, op, NULL, fallback);
	else
		prep(task, op, missing_check, missing_fallback);
}
