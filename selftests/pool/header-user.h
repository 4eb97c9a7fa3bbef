/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A program that is both C11 and C++, and includes nothing before the headers under test. */
#include <kpool.h>
#include <kpool-ops.h>

static int twice(void *value)
{
	return 2 * *(int *)value;
}

#ifdef __cplusplus
extern "C" int USER(int value)
#else
int USER(int value)
#endif
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	static struct kpool_task nop;
	struct kpool_future future;
	struct kpool *pool;
	int result = kpool_create(&config, &pool);

	if (result)
		return result;
	kpool_prep_nop(&nop);
	kpool_future_init(&future, twice, &value);
	if (!kpool_execute(pool, &nop) && !kpool_submit(pool, &future))
		kpool_future_wait(&future, KPOOL_FOREVER, &result);
	kpool_destroy(pool);
	return result;
}
