// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a kthread is doing, for readers who must learn no kernel address. */
#include "port.h"

void describe_function(const void *function, struct kpool_worker *view)
{
	snprintf(view->function_name, sizeof(view->function_name), "%ps", function);
	/* That is the address, without kallsyms or once the function's module has gone. */
	if (strstarts(view->function_name, "0x"))
		memset(view->function_name, 0, sizeof(view->function_name));
}

/* Only procfs can tell, and it decides who may know: the reader's library asks it. */
void describe_sleep(struct kpool_worker *view)
{
}
