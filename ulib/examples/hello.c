// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <kpool.h>
#include <stdio.h>

static void greet(void *name)
{
	printf("hello, %s\n", (char *)name);
}

int main(void)
{
	struct kpool *pool;
	int err;

	if (kpool_create(NULL, &pool))
		return 1;
	err = kpool_call(pool, greet, "world");
	kpool_destroy(pool); /* waits for the call */
	return err != 0;
}
