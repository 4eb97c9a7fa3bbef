// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Submitting many futures, and waiting for all of them or for the first success. */
#include "future.h"

struct invocation {
	struct kpool *pool;
	struct kpool_future *futures;
	unsigned int count;
	unsigned int submitted;
	unsigned int oldest; /* all before it have ended */
	s64 deadline;

	/*
	 * Of kpool_invoke_any(). The goal is a future that is never submitted: it ends
	 * with the winner's index, or when the last one has lost.
	 */
	struct kpool_future *goal;
	atomic_t left;
	struct kpool_future *in_hand; /* the one that the invoker is submitting or running */
};

/* The winner cancels the future that the invoker is submitting or running, so that it returns. */
void race_report(struct kpool_future *future, int result)
{
	struct invocation *race = future->race->arg;
	struct kpool_future *in_hand;

	future->race = NULL;
	if (result < 0) {
		if (atomic_dec_and_test(&race->left))
			future_end(race->goal, -ENODATA);
		return;
	}
	if (!future_end(race->goal, (int)(future - race->futures)))
		return;

	/* Pairs with take_in_hand(): that sees the goal ended, or this sees its future. */
	in_hand = xchg(&race->in_hand, NULL);
	if (in_hand && in_hand != future)
		kpool_future_cancel(in_hand, true);
}

/* Returns false if the race is over. Otherwise its winner will cancel @future. */
static bool take_in_hand(struct invocation *invocation, struct kpool_future *future)
{
	if (!invocation->goal)
		return true;
	/* Pairs with race_report(), through the goal's lock. */
	smp_store_mb(invocation->in_hand, future);
	return !kpool_future_poll(invocation->goal);
}

static bool has_one_out(struct invocation *invocation)
{
	while (invocation->oldest < invocation->submitted &&
	       future_has_ended(&invocation->futures[invocation->oldest]))
		invocation->oldest++;
	return invocation->oldest < invocation->submitted;
}

/* While one of its own is in the pool, room will come. Otherwise the pool is simply full. */
static int submit_next(struct invocation *invocation)
{
	struct kpool_future *future = &invocation->futures[invocation->submitted];
	struct submission sub = { .flags = has_one_out(invocation) ? EXEC_SUBMIT_FEED : 0 };
	int err = future_arm(future, invocation->pool, invocation->goal);

	if (err)
		return err;

	invocation->submitted++;
	if (!take_in_hand(invocation, future)) {
		future->task.done(&future->task, -ECANCELED);
		return 0;
	}
	submission_set_deadline(&sub, invocation->deadline);
	return min(future_submit(future, invocation->pool, &sub), 0);
}

static int check_time(struct invocation *invocation)
{
	if (!time_until(invocation->deadline))
		return -ETIMEDOUT;
	return is_interrupted() ? -EINTR : 0;
}

static bool is_decided(struct invocation *invocation)
{
	return invocation->goal && future_has_ended(invocation->goal);
}

static int submit_all(struct invocation *invocation)
{
	int err = 0;

	while (!err && invocation->submitted < invocation->count && !is_decided(invocation))
		err = check_time(invocation) ?: submit_next(invocation);
	return err;
}

/* From the last, so that no worker freed by an interrupt starts a later one. */
static void call_off(struct invocation *invocation)
{
	struct kpool_future *futures = invocation->futures;
	unsigned int i;

	for (i = invocation->count; i > invocation->submitted; i--) {
		if (!future_is_out(&futures[i - 1]))
			future_end(&futures[i - 1], -ECANCELED);
	}
	for (i = invocation->submitted; i > invocation->oldest; i--)
		kpool_future_cancel(&futures[i - 1], true);
	for (i = 0; i < invocation->submitted; i++)
		future_await(&futures[i], KPOOL_FOREVER, false, NULL);
}

static int check_invoke(struct kpool *pool, unsigned int count, s64 timeout)
{
	struct frame *own = frame_of_pool(pool);

	if (timeout < 0 || count > INT_MAX)
		return -EINVAL;
	return own && own->in_service ? -EDEADLK : 0;
}

static int invoke_all(struct kpool *pool, struct kpool_future *futures, unsigned int count,
		      s64 deadline)
{
	struct invocation invocation __cleanup(call_off) = {
		.pool = pool,
		.futures = futures,
		.count = count,
		.deadline = deadline,
	};
	struct steal how = { .give_up = deadline };
	int ret = submit_all(&invocation);

	while (ret >= 0 && has_one_out(&invocation))
		ret = future_help_and_await(&futures[invocation.oldest], &how, deadline, NULL);
	if (ret < 0 || !count)
		return min(ret, 0);
	/* One that ran on this thread may have ended only because it was interrupted. */
	return check_time(&invocation);
}

int kpool_invoke_all(struct kpool *pool, struct kpool_future *futures, unsigned int count,
		     int64_t timeout_ns)
{
	DEFINE_POOL_REF(pool);

	return check_invoke(pool, count, timeout_ns) ?:
		       invoke_all(pool, futures, count, deadline_after(timeout_ns));
}
PORT_EXPORT(kpool_invoke_all);

static int help_race(struct invocation *race)
{
	struct steal how = { .give_up = race->deadline };
	unsigned int i = 0;

	while (current_frame() && i < race->submitted && time_until(race->deadline) &&
	       take_in_hand(race, &race->futures[i])) {
		int ret = future_help(&race->futures[i], &how);

		if (ret == -EDEADLK)
			return ret;
		i += ret != KPOOL_DUTY_RUN;
	}
	return 0;
}

static int invoke_any(struct kpool *pool, struct kpool_future *futures, unsigned int count,
		      struct kpool_future *goal, s64 deadline)
{
	struct invocation race __cleanup(call_off) = {
		.pool = pool,
		.futures = futures,
		.count = count,
		.deadline = deadline,
		.goal = goal,
	};
	int ret, winner;

	kpool_future_init(goal, NULL, &race);
	goal->state = FUTURE_PENDING;
	goal->pool = pool;
	atomic_set(&race.left, (int)count);

	ret = submit_all(&race) ?: help_race(&race);
	if (ret && !is_decided(&race))
		return ret;
	if (future_await(goal, deadline, true, &winner) < 0)
		return check_time(&race) ?: -EINTR;
	return winner >= 0 ? winner : ret ?: check_time(&race) ?: winner;
}

int kpool_invoke_any(struct kpool *pool, struct kpool_future *futures, unsigned int count,
		     int64_t timeout_ns)
{
	int err = count ? check_invoke(pool, count, timeout_ns) : -EINVAL;
	struct kpool_future goal;
	DEFINE_POOL_REF(pool);

	return err ?: invoke_any(pool, futures, count, &goal, deadline_after(timeout_ns));
}
PORT_EXPORT(kpool_invoke_any);
