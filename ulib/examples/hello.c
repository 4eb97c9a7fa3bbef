// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <kpool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void greet(void *name)
{
	printf("hello, %s\n", (char *)name);
	free(name);
}

/* Called instead of greet() if the pool drops the call. */
static void dropped(void *name, int reason)
{
	free(name);
}

int main(void)
{
	struct kpool *pool;
	char *name;
	int err;

	if (kpool_create(NULL, &pool))
		return 1;
	name = strdup("world");
	err = !name || kpool_post(pool, "greeting", greet, dropped, name);
	if (err)
		free(name);
	kpool_destroy(pool); /* waits for the call */
	return err;
}
