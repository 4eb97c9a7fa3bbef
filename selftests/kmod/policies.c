// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Adaptive growth, shedding and fair shares, on kthreads. */
#include <linux/delay.h>

#include "harness.h"

static bool create_server(unsigned int core, unsigned int max, unsigned int queue)
{
	struct kpool_config config = sized(core, max, queue);

	config.growth = KPOOL_GROW_ADAPTIVE;
	config.shed = true;
	config.fair = true;
	return create(config);
}

static void nap(void *arg)
{
	kpool_sleep(10 * MS);
}

void an_adaptive_pool_grows_for_tasks_that_sleep(void)
{
	s64 until = kpool_now() + LONG_WAIT;

	if (!create_server(1, 4, 16))
		return;
	while (stats()->limit < 4 && kpool_now() < until) {
		if (kpool_call(pool, nap, NULL))
			fsleep(1000);
	}
	EXPECT_EQ(4, stats()->limit);
}

static atomic_t ran, shed;

static void count_run(void *arg)
{
	atomic_inc(&ran);
}

static void count_shed(void *arg, int reason)
{
	EXPECT_EQ(-ESTALE, reason);
	atomic_inc(&shed);
}

void each_task_of_a_lasting_overload_is_run_or_shed(void)
{
	s64 until = kpool_now() + LONG_WAIT;
	struct probe *running = gate();
	int accepted = 0;

	atomic_set(&ran, 0);
	atomic_set(&shed, 0);
	if (!create_server(1, 1, 16))
		return;
	finish(give(probe(NULL)));
	await_begun(give(running));
	while (!atomic_read(&shed) && kpool_now() < until) {
		accepted += !kpool_post(pool, NULL, count_run, count_shed, NULL);
		fsleep(1000);
	}
	finish(running);
	EXPECT_EQ(0, kpool_wait_idle(pool, LONG_WAIT));
	EXPECT(atomic_read(&shed));
	EXPECT_EQ(accepted, atomic_read(&ran) + atomic_read(&shed));
	EXPECT_EQ(atomic_read(&shed), stats()->tasks_shed);
}

static struct probe *of_tenant(struct probe *probe, u64 tenant)
{
	kpool_task_set_tenant(&probe->task, tenant);
	return probe;
}

void a_new_tenant_gets_room_and_a_worker_even_with_interrupts_off(void)
{
	struct probe *running = of_tenant(gate(), 1), *light = of_tenant(gate(), 2), *flood[3];
	static DEFINE_SPINLOCK(lock);
	int i, err;

	if (!create_server(1, 1, ARRAY_SIZE(flood)))
		return;
	await_begun(give(running));
	for (i = 0; i < ARRAY_SIZE(flood); i++)
		flood[i] = give(of_tenant(probe(NULL), 1));
	spin_lock_irq(&lock);
	err = kpool_execute_atomic(pool, &light->task);
	spin_unlock_irq(&lock);
	EXPECT_EQ(0, err);
	EXPECT_EQ(-ECANCELED, finish(flood[2]));

	finish(running);
	await_begun(light);
	EXPECT_EQ(0, atomic_read(&flood[0]->runs));

	EXPECT_EQ(0, kpool_set_tenant_share(pool, 2, 1, 1));
	EXPECT_EQ(0, kpool_resize(pool, 4, 4));
	EXPECT_EQ(0, finish(flood[0]) | finish(flood[1]));
	running = give(of_tenant(probe(NULL), 2));
	EXPECT_EQ(0, finish(give(of_tenant(probe(NULL), 3))));
	EXPECT_EQ(0, atomic_read(&running->runs));
	EXPECT_EQ(0, finish(light) | finish(running));
}
