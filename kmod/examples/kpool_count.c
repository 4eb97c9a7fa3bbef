// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A module that offers programs an operation of its own: opcode 256 counts how
 * often the byte in arg occurs in the file fd. Its output is a __u64.
 */
#include <linux/fs.h>
#include <linux/kpool.h>
#include <linux/module.h>
#include <linux/slab.h>

static int count_check(const struct kpool_op *op)
{
	return op->arg > U8_MAX ? -EINVAL : 0;
}

static int count_run(struct kpool_op_call *call)
{
	u8 *chunk = kmalloc(PAGE_SIZE, GFP_KERNEL_ACCOUNT);
	u64 count = 0;
	loff_t pos = 0;
	ssize_t ret, i;

	if (!chunk)
		return -ENOMEM;

	do {
		ret = kpool_op_yield(call) ?: kernel_read(call->file, chunk, PAGE_SIZE, &pos);
		for (i = 0; i < ret; i++)
			count += chunk[i] == call->op.arg;
	} while (ret > 0);
	kfree(chunk);

	memcpy(call->output, &count, sizeof(count));
	call->output_size = sizeof(count);
	return (int)ret;
}

static const struct kpool_operation count_operation = {
	.opcode = KPOOL_OP_FIRST_CUSTOM,
	.owner = THIS_MODULE,
	.files = KPOOL_READS_FD,
	.check = count_check,
	.run = count_run,
};

static int __init count_init(void)
{
	return kpool_register_operation(&count_operation);
}

static void __exit count_exit(void)
{
	kpool_unregister_operation(&count_operation);
}

module_init(count_init);
module_exit(count_exit);

MODULE_DESCRIPTION("Example: an operation that programs run on kpool's kthreads");
MODULE_LICENSE("Dual MIT/GPL");
