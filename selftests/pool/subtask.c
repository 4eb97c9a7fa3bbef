// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Tasks that submit tasks, and wait for them. */
#include "suite.h"

#define FANOUT 8
#define NODES (1 + FANOUT + FANOUT * FANOUT + FANOUT * FANOUT * FANOUT)

POOL_FIXTURE(subtask);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static int submit_and_wait(struct probe *parent)
{
	struct probe *child = give_future(parent->pool, parent->data);
	int result, how = kpool_future_wait(&child->future, KPOOL_FOREVER, &result);

	return how ? how : result;
}

static int wait_holding_the_mutex(struct probe *parent)
{
	int result;

	pthread_mutex_lock(&mutex);
	result = submit_and_wait(parent);
	pthread_mutex_unlock(&mutex);
	return result;
}

static int take_the_mutex(struct probe *task)
{
	pthread_mutex_lock(&mutex);
	return pthread_mutex_unlock(&mutex);
}

TEST_F(subtask, a_waiter_runs_its_queued_child_and_nothing_else)
{
	struct kpool *pool = make_pool(2, 2, 8);
	struct probe *child = returning(1);
	struct probe *locker = start(pool, gated(doing(wait_holding_the_mutex, child)));
	struct probe *other = start(pool, gated(doing(submit_and_wait, returning(2))));
	struct probe *unrelated = give(pool, doing(take_the_mutex, NULL));

	EXPECT_EQ(1, finish(locker));
	EXPECT_EQ(locker->run_tid, child->run_tid);
	EXPECT_EQ(2, finish(other));
	EXPECT_EQ(0, finish(unrelated));
	EXPECT_LT(child->turn, unrelated->turn);
}

TEST_F(subtask, one_worker_runs_a_chain_of_waiters)
{
	struct probe *task = returning(7);

	for (int i = 0; i < 20; i++)
		task = doing(submit_and_wait, task);
	EXPECT_EQ(7, finish(give(make_pool(1, 1, 8), task)));
}

static int await_other(struct probe *task)
{
	return kpool_future_wait(task->data, BRIEF, NULL);
}

TEST_F(subtask, a_waiter_runs_nothing_of_another_pool)
{
	struct kpool *pool = make_pool(1, 1, 8), *other = make_pool(1, 1, 8);
	struct probe *foreign;

	occupy(other, 1);
	foreign = give_future(other, probe());
	EXPECT_EQ(-ETIMEDOUT, finish(give(pool, doing(await_other, &foreign->future))));
	EXPECT_EQ(0, foreign->runs);
}

/* Node n of the tree has the children n * FANOUT + 1 and up. */
static struct probe *nodes[NODES];
static atomic_int refused;

static int visit(struct probe *node)
{
	intptr_t first = (intptr_t)node->data * FANOUT + 1;

	for (intptr_t i = first; i < first + FANOUT && i < NODES; i++) {
		int err = offer(node->pool, nodes[i]);

		if (err && err != -EDEADLK)
			die("a subtask was refused with %d", err);
		refused += !!err;
	}
	return 0;
}

/* Three of the four workers are held, so that the queue is sure to fill. */
static struct kpool *walk(enum kpool_reject reject)
{
	struct kpool *pool = make_rejecting(4, 64, reject);

	for (intptr_t i = 0; i < NODES; i++)
		nodes[i] = doing(visit, (void *)i);
	occupy(pool, 3);
	give(pool, nodes[0]);
	AWAIT(stats(pool).rejected > 0);
	drain(pool);
	return pool;
}

TEST_F(subtask, a_walker_under_block_gets_an_error_and_no_hang)
{
	struct kpool *pool = walk(KPOOL_REJECT_BLOCK);

	EXPECT_EQ(refused, stats(pool).rejected);
}

TEST_F(subtask, a_walker_under_caller_runs_is_idle_only_when_the_tree_is_done)
{
	walk(KPOOL_REJECT_CALLER_RUNS);
	for (int i = 0; i < NODES; i++)
		ASSERT_EQ(1, nodes[i]->dones);
}

TEST_HARNESS_MAIN
