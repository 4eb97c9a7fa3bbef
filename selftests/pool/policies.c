// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Adaptive growth, shedding and fair shares on real threads. selftests/core/ has their figures. */
#include "suite.h"

POOL_FIXTURE(policies);

static struct kpool *server(unsigned int core, unsigned int max, unsigned int queue)
{
	struct kpool_config config = sized(core, max, queue);

	config.growth = KPOOL_GROW_ADAPTIVE;
	config.shed = true;
	config.fair = true;
	return create(&config);
}

static struct probe *labelled(struct probe *probe, const char *label)
{
	probe->task.label = label;
	return probe;
}

static struct probe *of_tenant(struct probe *probe, uint64_t tenant)
{
	kpool_task_set_tenant(&probe->task, tenant);
	return probe;
}

TEST_F(policies, the_server_preset_turns_all_three_on)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	ASSERT_EQ(0, kpool_preset(&config, KPOOL_PRESET_SERVER, 3));
	config = config_of(create(&config));
	EXPECT_EQ(KPOOL_GROW_ADAPTIVE, config.growth);
	EXPECT_TRUE(config.shed && config.fair);
}

TEST_F(policies, a_task_behind_hung_workers_gets_a_probe)
{
	struct kpool *pool = server(1, 16, 64);

	occupy(pool, 3);
	EXPECT_EQ(3, stats(pool).limit);
	EXPECT_EQ(KPOOL_LIMIT_HUNG, stats(pool).limit_reason);
}

static void meet(void *barrier)
{
	pthread_barrier_wait(barrier);
}

TEST_F(policies, tasks_that_wait_for_each_other_all_get_workers_again_and_again)
{
	struct kpool_config config = sized(1, 16, 64);
	pthread_barrier_t barrier;
	struct kpool *pool;

	config.growth = KPOOL_GROW_ADAPTIVE;
	pool = create(&config);
	pthread_barrier_init(&barrier, NULL, 4);
	for (int meeting = 0; meeting < 3; meeting++) {
		for (int i = 0; i < 4; i++)
			ASSERT_EQ(0, kpool_call(pool, meet, &barrier));
		ASSERT_EQ(0, kpool_flush(pool, KPOOL_FOREVER));
	}
	EXPECT_EQ(12, stats(pool).completed);
	pthread_barrier_destroy(&barrier);
}

static atomic_bool enough;
static struct kpool *napping;

static int nap(struct kpool_task *task)
{
	return kpool_sleep(5 * MS);
}

static void go_again(struct kpool_task *task, int result)
{
	if (!enough)
		kpool_execute(napping, task);
}

static bool has_decided(struct kpool *pool, enum kpool_limit_reason reason)
{
	struct kpool_event event = {};

	while (!kpool_get_event(pool, event.number, &event)) {
		if (event.kind == KPOOL_EVENT_LIMIT && event.key == reason)
			return true;
	}
	return false;
}

TEST_F(policies, sleeping_tasks_earn_workers_and_an_event_says_so)
{
	struct kpool_config config = sized(1, 64, 64);
	static struct kpool_task tasks[32];
	struct kpool *pool;

	config.name = "adaptive";
	config.growth = KPOOL_GROW_ADAPTIVE;
	pool = create(&config);
	napping = pool;
	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
		tasks[i] = (struct kpool_task){ .run = nap, .done = go_again };
		ASSERT_EQ(0, kpool_execute(pool, &tasks[i]));
	}
	AWAIT(has_decided(pool, KPOOL_LIMIT_GAIN) && stats(pool).active >= 4);
	enough = true;
}

static int nap_unless_enough(void *unused)
{
	return enough ? 0 : kpool_sleep(5 * MS);
}

TEST_F(policies, sleeping_members_of_a_group_earn_workers_too)
{
	struct kpool_config config = sized(1, 64, KPOOL_UNBOUNDED);
	struct kpool_group group;
	struct kpool *pool;

	config.name = "adaptive";
	config.growth = KPOOL_GROW_ADAPTIVE;
	pool = create(&config);
	kpool_group_init(&group, pool);
	for (int i = 0; i < 20000; i++)
		kpool_group_call(&group, nap_unless_enough, NULL);
	AWAIT(has_decided(pool, KPOOL_LIMIT_GAIN) && stats(pool).active >= 4);
	enough = true;
	EXPECT_EQ(0, kpool_group_wait(&group, KPOOL_FOREVER));
}

static atomic_int nr_ran, nr_told;

static int run_briefly(struct kpool_task *task)
{
	nr_ran++;
	return 0;
}

static void count_done(struct kpool_task *task, int result)
{
	nr_told++;
}

/* Workers take these several at a time from one tenant, under a single lock. */
TEST_F(policies, brief_tasks_of_many_tenants_end_once_beside_cancels_and_retuning)
{
	struct kpool_config config = sized(3, 3, KPOOL_UNBOUNDED);
	static struct kpool_task tasks[20000];
	struct probe *gates[3];
	int cancelled = 0;
	struct kpool *pool;

	config.fair = true;
	pool = create(&config);
	for (size_t i = 0; i < ARRAY_SIZE(gates); i++) {
		gates[i] = gate();
		start(pool, gates[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
		tasks[i] = (struct kpool_task){ .run = run_briefly, .done = count_done };
		kpool_task_set_tenant(&tasks[i], i % 5);
		ASSERT_EQ(0, kpool_execute(pool, &tasks[i]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(gates); i++)
		release(gates[i]);
	for (size_t i = 0; i < ARRAY_SIZE(tasks); i += 7) {
		cancelled += !kpool_cancel(pool, &tasks[i], false);
		config.fair = i % 3;
		if (i % 1001 == 0)
			ASSERT_EQ(0, kpool_reconfigure(pool, &config, KPOOL_FIELD(FAIR), NULL));
	}
	AWAIT(nr_told == ARRAY_SIZE(tasks));
	EXPECT_EQ(ARRAY_SIZE(tasks), nr_ran + cancelled);
	EXPECT_EQ(0, stats(pool).queued);
}

static atomic_int computing;

static int compute(struct kpool_task *task)
{
	computing++;
	while (!atomic_load_explicit(&enough, memory_order_relaxed))
		;
	return 0;
}

TEST_F(policies, a_task_that_computes_earns_none)
{
	struct kpool *pool = server(1, 16, 64);
	static struct kpool_task task = { .run = compute };

	ASSERT_EQ(0, kpool_execute(pool, &task));
	AWAIT(computing);
	give(pool, probe());
	for (int i = 0; i < 4; i++)
		linger();
	EXPECT_EQ(1, stats(pool).threads_started);
	enough = true;
}

static atomic_int ran, shed, dropped;

static void count_run(void *arg)
{
	ran++;
}

static void count_drop(void *arg, int reason)
{
	if (reason == -ESTALE)
		shed++;
	else
		dropped++;
}

/* Returns true once a task has been shed. */
static bool offer_more(struct kpool *pool, int *accepted)
{
	for (int i = 0; i < 8; i++)
		*accepted += !kpool_post(pool, NULL, count_run, count_drop, NULL);
	return shed;
}

TEST_F(policies, each_task_of_a_lasting_overload_is_run_or_shed_and_counted)
{
	struct kpool *pool = server(1, 1, 64);
	int accepted = 0;

	finish(give(pool, probe()));
	occupy(pool, 1);
	AWAIT(offer_more(pool, &accepted));
	drain(pool);
	EXPECT_EQ(accepted, ran + shed);
	EXPECT_EQ(shed, stats(pool).tasks_shed);
	EXPECT_EQ(shed, stats(pool).discarded);
}

TEST_F(policies, a_burst_that_waits_long_is_not_shed)
{
	struct kpool *pool = server(1, 1, 1024);

	finish(give(pool, probe()));
	occupy(pool, 1);
	for (int i = 0; i < 32; i++)
		ASSERT_EQ(0, kpool_post(pool, NULL, count_run, count_drop, NULL));
	kpool_sleep(400 * MS);
	drain(pool);
	EXPECT_EQ(32, ran);
}

TEST_F(policies, a_second_label_gets_a_place_in_a_full_queue_and_the_next_turn)
{
	struct kpool *pool = server(1, 1, 4);
	struct probe *flood[4], *quick;

	start(pool, labelled(gate(), "flood"));
	for (size_t i = 0; i < ARRAY_SIZE(flood); i++)
		flood[i] = give(pool, labelled(probe(), "flood"));
	EXPECT_EQ(-EBUSY, offer(pool, labelled(probe(), "flood")));

	quick = give(pool, labelled(probe(), "quick"));
	EXPECT_EQ(-ECANCELED, finish(flood[3]));
	EXPECT_NE(gettid(), flood[3]->done_tid);
	drain(pool);
	EXPECT_EQ(2, quick->turn);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(3 + i, flood[i]->turn);
}

TEST_F(policies, a_triggered_task_belongs_to_its_label)
{
	struct kpool *pool = server(1, 1, 4);
	struct probe *quick = labelled(probe(), "quick");

	occupy(pool, 1);
	give(pool, probe());
	ASSERT_EQ(1, kpool_trigger(pool, &quick->task));
	drain(pool);
	EXPECT_EQ(2, quick->turn);
}

TEST_F(policies, a_cap_holds_back_its_own_tenant_alone_also_from_running_on_the_caller)
{
	struct kpool *pool = make_rejecting(4, 1, KPOOL_REJECT_CALLER_RUNS);
	struct probe *first = of_tenant(gate(), 7), *second = of_tenant(gate(), 7);
	struct probe *third = of_tenant(probe(), 7);
	struct actor *submitter;

	ASSERT_EQ(0, kpool_set_tenant_share(pool, 7, 1, 1));
	start(pool, first);
	give(pool, second);
	submitter = offer_blocking(pool, third);
	EXPECT_EQ(0, finish(give(pool, of_tenant(probe(), 8))));
	EXPECT_EQ(0, second->runs + third->runs);

	release(first);
	EXPECT_EQ(0, actor_join(submitter));
	AWAIT_COUNT(&second->runs, 1);
	EXPECT_EQ(0, third->runs);
	ASSERT_EQ(0, kpool_set_tenant_share(pool, 7, 1, 0));
	EXPECT_EQ(0, finish(third));
}

TEST_F(policies, capped_tasks_are_run_by_a_shutdown_and_handed_back_by_a_stop)
{
	for (int stop = 0; stop <= 1; stop++) {
		struct kpool *pool = make_pool(2, 2, 8);
		struct probe *waiting = of_tenant(probe(), 7);
		struct kpool_task *unrun = NULL;

		ASSERT_EQ(0, kpool_set_tenant_share(pool, 7, 1, 1));
		start(pool, of_tenant(gate(), 7));
		give(pool, waiting);
		if (stop)
			EXPECT_EQ(1, kpool_shutdown_now(pool, &unrun));
		terminate(pool);
		EXPECT_EQ(stop ? &waiting->task : NULL, unrun);
		EXPECT_EQ(!stop, waiting->runs);
	}
}

TEST_F(policies, a_share_needs_a_tenant_and_a_weight)
{
	struct kpool *pool = make_pool(1, 1, 1);

	EXPECT_EQ(-EINVAL, kpool_set_tenant_share(pool, 0, 1, 1));
	EXPECT_EQ(-EINVAL, kpool_set_tenant_share(pool, 1, 0, 1));
	EXPECT_EQ(-EINVAL, kpool_set_tenant_share(pool, 1, KPOOL_MAX_WEIGHT + 1, 1));
	EXPECT_EQ(0, kpool_set_tenant_share(pool, 1, KPOOL_MAX_WEIGHT, ~0U));
}

static atomic_int posted;

static int post_many(void *pool)
{
	static const char *const labels[] = { NULL, "a", "b" };

	for (int i = 0; i < scaled(4000); i++)
		posted += !kpool_post(pool, labels[i / 100 % 3], count_run, count_drop, NULL);
	return 0;
}

TEST_F(policies, no_task_is_lost_while_submitters_race_with_changes_of_policy)
{
	struct kpool *pool = server(2, 4, 32);
	struct actor *one = actor_start(post_many, pool), *other = actor_start(post_many, pool);
	struct kpool_config config = config_of(pool);

	for (int i = 0; !one->returned || !other->returned; i++) {
		config.fair = i % 4;
		config.shed = i % 3;
		config.growth = i % 5 ? KPOOL_GROW_ADAPTIVE : KPOOL_GROW_QUEUE_FULL;
		ASSERT_EQ(0, kpool_reconfigure(pool, &config,
					       KPOOL_FIELD(FAIR) | KPOOL_FIELD(SHED) |
						       KPOOL_FIELD(GROWTH),
					       NULL));
		ASSERT_EQ(0, kpool_set_tenant_share(pool, 1, 1, i % 7 == 6));
		stats(pool);
	}
	actor_join(one);
	actor_join(other);
	drain(pool);
	EXPECT_EQ(posted, ran + shed + dropped);
}

TEST_HARNESS_MAIN
