// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The operations that are one call each: nop, sleep and fsync. */
#include <linux/fs.h>

#include "ops.h"

static int nop_run(struct kpool_op_call *call)
{
	return 0;
}

const struct kpool_operation nop_operation = {
	.opcode = KPOOL_OP_NOP,
	.run = nop_run,
};

static int sleep_run(struct kpool_op_call *call)
{
	return kpool_op_sleep(call, (s64)call->op.length);
}

const struct kpool_operation sleep_operation = {
	.opcode = KPOOL_OP_SLEEP,
	.run = sleep_run,
};

static int fsync_run(struct kpool_op_call *call)
{
	return vfs_fsync(call->file, call->op.arg == KPOOL_FSYNC_DATA);
}

const struct kpool_operation fsync_operation = {
	.opcode = KPOOL_OP_FSYNC,
	.files = KPOOL_USES_FD,
	.run = fsync_run,
};
