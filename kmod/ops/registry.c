// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Operations by opcode. */
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/xarray.h>

#include "ops.h"

static const struct kpool_operation *const built_in[] = {
	[KPOOL_OP_NOP] = &nop_operation,       [KPOOL_OP_SLEEP] = &sleep_operation,
	[KPOOL_OP_DIGEST] = &digest_operation, [KPOOL_OP_COPY] = &copy_operation,
	[KPOOL_OP_FSYNC] = &fsync_operation,   [KPOOL_OP_READ] = &read_operation,
	[KPOOL_OP_WRITE] = &write_operation,
};

static DEFINE_XARRAY(registered);

const struct kpool_operation *operation_get(u32 opcode)
{
	const struct kpool_operation *operation;

	if (opcode < ARRAY_SIZE(built_in))
		return built_in[array_index_nospec(opcode, ARRAY_SIZE(built_in))];

	xa_lock(&registered);
	operation = xa_load(&registered, opcode);
	if (operation && !try_module_get(operation->owner))
		operation = NULL;
	xa_unlock(&registered);
	return operation;
}

void operation_put(const struct kpool_operation *operation)
{
	module_put(operation->owner);
}

int kpool_register_operation(const struct kpool_operation *operation)
{
	if (operation->opcode < KPOOL_OP_FIRST_CUSTOM || !operation->run ||
	    (operation->files &
	     ~(KPOOL_USES_FD | KPOOL_READS_FD | KPOOL_WRITES_FD | KPOOL_WRITES_FD_OUT)))
		return -EINVAL;
	return xa_insert(&registered, operation->opcode, (void *)operation, GFP_KERNEL);
}
EXPORT_SYMBOL_GPL(kpool_register_operation);

void kpool_unregister_operation(const struct kpool_operation *operation)
{
	xa_cmpxchg(&registered, operation->opcode, (void *)operation, NULL, 0);
}
EXPORT_SYMBOL_GPL(kpool_unregister_operation);
