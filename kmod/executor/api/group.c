// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Groups. The executor's side is in core/group.c, which says when it is needed. */
#include "api.h"

/* The calling worker's deque, which its first group makes. */
static noinline struct deque *make_deque(struct frame *frame)
{
	struct deque *deque = pool_is_orphaned(frame->pool) ? NULL : deque_new(true);

	if (deque)
		exec_adopt_deque(pool_exec(frame->pool), frame->worker, deque);
	return deque;
}

static __always_inline struct deque *own_deque(struct frame *frame, struct kpool *pool)
{
	return frame && frame->pool == pool && frame->worker ? frame->worker->deque : NULL;
}

void kpool_group_init(struct kpool_group *group, struct kpool *pool)
{
	struct frame *frame = current_frame();
	bool is_own = frame && frame->pool == pool;

	group->pool = pool;
	group->deque = is_own && frame->worker ? frame->worker->deque ?: make_deque(frame) : NULL;
	group->inline_wait = NULL;
	group->context = current_context(frame);
	group->deadline = frame ? frame->deadline : KPOOL_FOREVER;
	group->added = 0;
	group->taken = 0;
	group->result = 0;
	group->shared = false;
	group->label = is_own ? frame->label : LABEL_NONE;
}
PORT_EXPORT(kpool_group_init);

static struct group_caller describe_caller(struct kpool *pool)
{
	struct frame *own = frame_of_pool(pool);

	return (struct group_caller){
		.deque = own && own->worker ? own->worker->deque : NULL,
		.give_up = KPOOL_FOREVER,
		.from_task = own,
		.has_stack = has_stack(),
	};
}

/* The group may lie on the stack that is being unwound. If not, it has to stay failed. */
static void end_unwound_group(struct kpool_group **group)
{
	if (!*group || frame_has_group(*group))
		return;
	kpool_group_wait(*group, KPOOL_FOREVER);
	kpool_group_cancel(*group);
}

static void perform_added(struct kpool_group *group, struct duty *duty)
{
	struct kpool_group *unwound __cleanup(end_unwound_group) = group;

	pool_perform(group->pool, duty, false);
	unwound = NULL;
}

/* Adds a member through the executor. With @runs_it, the caller runs it at once. */
int group_add(const struct member *member, bool runs_it)
{
	struct kpool *pool = member->group->pool;
	struct group_caller caller;
	struct duty duty;
	DEFINE_POOL_REF(pool);
	int kind;

	if (!pool_takes_functions(pool))
		return pool_function_refusal(pool);

	caller = describe_caller(pool);
	caller.runs_it = runs_it && caller.has_stack;
	happens_before(member->group);
	kind = exec_group_add(pool_exec(pool), member, &caller, &duty);
	if (kind > 0)
		perform_added(member->group, &duty);
	return min(kind, 0);
}

static __always_inline int add(struct kpool_group *group, int (*fn)(void *arg),
			       void (*dropped)(void *arg, int reason), void *arg)
{
	struct deque *deque = own_deque(current_frame(), group->pool);
	struct member member = { .group = group, .fn = fn, .dropped = dropped, .arg = arg };

	if (unlikely(!fn))
		return -EINVAL;
	if (unlikely(!deque || deque != group->deque || deque_is_full(deque) ||
		     pool_is_orphaned(group->pool)))
		return group_add(&member, false);

	happens_before(group);
	WRITE_ONCE(group->added, group->added + 1);
	deque_push(deque, &member);
	/* Pairs with deque_ask(). */
	if (unlikely(!smp_load_acquire(&deque->quiet)))
		exec_offer(pool_exec(group->pool), deque);
	return 0;
}

int kpool_group_call(struct kpool_group *group, int (*fn)(void *arg), void *arg)
{
	return add(group, fn, NULL, arg);
}
PORT_EXPORT(kpool_group_call);

int kpool_group_post(struct kpool_group *group, int (*fn)(void *arg),
		     void (*dropped)(void *arg, int reason), void *arg)
{
	return add(group, fn, dropped, arg);
}
PORT_EXPORT(kpool_group_post);

void kpool_group_cancel(struct kpool_group *group)
{
	DEFINE_POOL_REF(group->pool);

	if (pool_takes_functions(group->pool))
		exec_group_fail(pool_exec(group->pool), group, -ECANCELED);
}
PORT_EXPORT(kpool_group_cancel);

/* A wait under the executor's locks. */
struct shared_wait {
	struct kpool_group *group;
	struct group_caller caller;
	bool is_over;
	int result;
};

static void run_shared(struct shared_wait *wait)
{
	struct kpool *pool = wait->group->pool;
	struct executor *ex = pool_exec(pool);
	struct duty duty;
	int kind = 0;

	while (!wait->is_over && !pool_is_orphaned(pool)) {
		if (kind == -EINTR || is_interrupted())
			exec_group_fail(ex, wait->group,
					time_until(kpool_deadline()) ? -ECANCELED : -ETIMEDOUT);
		kind = exec_group_wait(ex, wait->group, &wait->caller, &duty, &wait->result);
		wait->is_over = kind == KPOOL_DUTY_NONE;
		if (kind > 0)
			pool_perform(pool, &duty, false);
	}
}

/* The group lies on the stack that is being unwound, so no member may outlast this. */
static void finish_shared(struct shared_wait *wait)
{
	if (wait->is_over)
		return;
	kpool_group_cancel(wait->group);
	run_shared(wait);
}

static noinline int wait_shared(struct kpool_group *group, s64 deadline, struct inline_wait *hit,
				int failure)
{
	struct kpool *pool = group->pool;
	DEFINE_POOL_REF(pool);
	struct shared_wait wait __cleanup(finish_shared) = { .group = group, .result = -ECHILD };

	if (!pool_takes_functions(pool)) {
		wait.is_over = true;
		return pool_function_refusal(pool);
	}

	wait.caller = describe_caller(pool);
	wait.caller.give_up = deadline;
	exec_group_wait_begin(pool_exec(pool), group, hit, failure);
	if (hit)
		frame_restore_interrupt();
	run_shared(&wait);
	happens_after(&group->result);
	return wait.result;
}

/* A worker that runs the members in its own deque. The executor hears of it only if need be. */
struct inline_run {
	struct frame frame;
	struct inline_wait wait;
	bool in_member;
};

/* One that has failed ends in exec_group_wait_begin(), or the group could pass for a success. */
static __always_inline void member_ended(struct inline_run *run, int result)
{
	struct kpool_group *group = run->frame.group;

	run->in_member = false;
	happens_before(&group->result);
	if (unlikely(result < 0))
		return;
	/* Pairs with group_has_private_members(). */
	smp_store_release(&group->added, group->added - 1);
}

static __always_inline int leave_inline(struct inline_run *run, int failure)
{
	struct kpool_group *group = run->frame.group;
	/* Pairs with group_fail(). Also orders member_ended() before the look at shared. */
	bool hit = xchg(&group->inline_wait, NULL) != &run->wait;

	frame_leave(&run->frame);
	/* Pairs with group_share(). */
	if (likely(!failure && !smp_load_acquire(&group->shared) && !group->added))
		return 0;
	return wait_shared(group, KPOOL_FOREVER, hit ? &run->wait : NULL, failure);
}

static __always_inline void unwind_inline(struct inline_run *run)
{
	if (likely(!run->in_member))
		return;
	member_ended(run, -ECANCELED);
	leave_inline(run, -ECANCELED);
}

static __always_inline int wait_inline(struct kpool_group *group, struct frame *outer)
{
	struct inline_run run __cleanup(unwind_inline);
	struct deque *deque = group->deque;
	struct member member;
	int result = 0;

	run.in_member = false;
	run.wait.thread = thread_self();
	run.wait.interrupt.raised = false;
	frame_enter_member(&run.frame, outer, group, &run.wait.interrupt);
	/* Pairs with group_fail(); deque_pop() orders this before the look at the result. */
	smp_store_release(&group->inline_wait, &run.wait);

	while (result >= 0 && group->added != READ_ONCE(group->taken) &&
	       deque_pop(deque, group, &member)) {
		/* Pairs with group_fail(). */
		if (unlikely(smp_load_acquire(&group->result) || is_interrupted() ||
			     pool_is_orphaned(group->pool))) {
			deque_push(deque, &member);
			break;
		}
		run.in_member = true;
		run.frame.context = group->context;
		result = member_result(member.fn(member.arg));
		WRITE_ONCE(outer->worker->members_run, outer->worker->members_run + 1);
		member_ended(&run, result);
	}
	return leave_inline(&run, min(result, 0));
}

int kpool_group_wait(struct kpool_group *group, int64_t timeout_ns)
{
	struct frame *frame = current_frame();
	bool is_owner = group->deque && group->deque == own_deque(frame, group->pool);

	if (unlikely(timeout_ns < 0))
		return -EINVAL;
	/* Pairs with group_fail(), which shares the group before it clears inline_wait. */
	if (unlikely(!is_owner || smp_load_acquire(&group->inline_wait) ||
		     READ_ONCE(group->shared)) &&
	    frame_has_group(group))
		return -EDEADLK;

	if (likely(is_owner && timeout_ns == KPOOL_FOREVER && thread_has_stack()))
		return wait_inline(group, frame);
	return wait_shared(group, deadline_after(timeout_ns), NULL, 0);
}
PORT_EXPORT(kpool_group_wait);
