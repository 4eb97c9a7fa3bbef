/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A seeded storm of every way to submit and to wait, which checks the rule of each.
 * It uses only kpool's API, so a program and a module both include it. Its threads are
 * the workers of a second pool. The includer supplies the four functions below.
 */
#ifndef SELFTESTS_RULES_H
#define SELFTESTS_RULES_H

static void rule_broken(unsigned int seed, int line, const char *rule);
static void *zeroed_memory(size_t size);
static void release_memory(void *memory);
/* Returns if this kind of thread cannot be ended. */
static void end_this_thread(void);

#define RULE(rule) ((rule) ? (void)0 : rule_broken(world.seed, __LINE__, #rule))
#define ADD(place, change) __atomic_add_fetch(&(place), change, __ATOMIC_SEQ_CST)
#define GET(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define SET(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)

#define MICROSECOND 1000LL
#define DRIVERS 3
#define STRANDS 3 /* for each driver */
#define FUTURES 3

enum ending {
	ENDS_IDLE,
	ENDS_SHUT_DOWN,
	ENDS_STOPPED,
	ENDS_DRAINED,
	ENDS_DESTROYED_BY_A_TASK,
	NR_ENDINGS
};

struct lane {
	int submitted;
	int last; /* neither is atomic, so that a sanitizer sees a race */
	int inside;
};

struct driver {
	struct kpool_future future;
	unsigned int dice;
	struct lane lanes[STRANDS];
	struct kpool_future futures[FUTURES];
	struct kpool_task pin; /* keeps the pool from ending until this driver's last call */
};

/* A task that frees itself. */
struct errand {
	struct kpool_task task;
	unsigned int dice;
	struct lane *lane;
	int number;
	int64_t deadline;
	bool may_run_on_caller;
	bool ran;
};

static struct {
	unsigned int seed;
	int steps;
	enum ending ending;
	struct kpool *pool;
	struct driver drivers[DRIVERS];
	int owed; /* endings of accepted work that are still to come */
	int terminated;

	struct kpool_task triggered;
	int triggered_inside, triggered_wanted;
} world;

static unsigned int roll(unsigned int *dice, unsigned int sides)
{
	*dice = *dice * 1664525 + 1013904223;
	return (*dice >> 12) % sides;
}

static bool on_a_worker(void)
{
	return kpool_worker_data() == &world;
}

static void sometimes_nap(unsigned int *dice)
{
	if (!roll(dice, 8))
		kpool_sleep(100 * MICROSECOND);
}

static void settle_debt(void)
{
	RULE(ADD(world.owed, -1) >= 0);
}

/* The debt is noted before a submit, since its ending may come before that returns. */
static int judge_submit(int err)
{
	bool may_refuse = err == -EBUSY || err == -ETIMEDOUT || err == -EDEADLK || err == -EINTR;

	RULE(!err || may_refuse || (err == -ESHUTDOWN && world.ending != ENDS_IDLE));
	if (err == -ESHUTDOWN && world.ending == ENDS_DRAINED)
		RULE(!on_a_worker());
	if (err)
		settle_debt();
	return err;
}

#define SUBMIT(call) (ADD(world.owed, 1), judge_submit(call))

static void posted_ran(void *memory)
{
	release_memory(memory);
	settle_debt();
}

static void posted_dropped(void *memory, int reason)
{
	RULE(reason < 0);
	posted_ran(memory);
}

static void post(void)
{
	void *memory = zeroed_memory(8);

	if (SUBMIT(kpool_post(world.pool, "post", posted_ran, posted_dropped, memory)))
		release_memory(memory);
}

struct team {
	struct kpool_group group;
	int added, ended, failures;
	int fail_at;
	uint64_t context;
};

static int team_member(void *arg);

static void team_member_dropped(void *arg, int reason)
{
	RULE(reason < 0);
	ADD(((struct team *)arg)->ended, 1);
}

static void team_add(struct team *team)
{
	int err;

	ADD(team->added, 1);
	err = kpool_group_post(&team->group, team_member, team_member_dropped, team);
	RULE(!err || (err == -ESHUTDOWN && !on_a_worker()));
	if (err)
		ADD(team->added, -1);
}

static int team_member(void *arg)
{
	struct team *team = arg;
	int turn;

	RULE(kpool_context() == team->context);
	if (GET(team->added) < 12)
		team_add(team);
	turn = ADD(team->ended, 1);
	if (turn != team->fail_at)
		return turn;
	ADD(team->failures, 1);
	return -EIO;
}

static void use_a_group(unsigned int *dice)
{
	int64_t timeout = roll(dice, 3) ? KPOOL_FOREVER : roll(dice, 100) * MICROSECOND;
	struct team team = { .fail_at = (int)roll(dice, 40), .context = kpool_context() };
	bool cancels = !roll(dice, 8);
	int result, members;

	kpool_group_init(&team.group, world.pool);
	for (members = (int)roll(dice, 6); members; members--)
		team_add(&team);
	if (cancels)
		kpool_group_cancel(&team.group);
	result = kpool_group_wait(&team.group, timeout);

	RULE(GET(team.ended) == GET(team.added));
	RULE(result || (!team.failures && !cancels));
	RULE(result != -EIO || team.failures);
	RULE(result != -ETIMEDOUT || timeout != KPOOL_FOREVER || kpool_deadline() <= kpool_now());
	RULE(result != -ECANCELED || cancels || world.ending == ENDS_STOPPED ||
	     kpool_interrupted());
	RULE(result != -ESHUTDOWN || (world.ending != ENDS_IDLE && !on_a_worker()));
}

static int mark_range(size_t begin, size_t end, void *marks)
{
	for (; begin < end; begin++)
		RULE(!((char *)marks)[begin]++);
	return 0;
}

static void use_a_loop(unsigned int *dice)
{
	char marks[65] = "";
	size_t count = roll(dice, sizeof(marks));

	if (!kpool_parallel_for(world.pool, count, mark_range, marks))
		RULE(strlen(marks) == count);
	else
		RULE(world.ending != ENDS_IDLE || kpool_interrupted() ||
		     kpool_deadline() <= kpool_now());
}

static int triggered_run(struct kpool_task *task)
{
	RULE(ADD(world.triggered_inside, 1) == 1);
	SET(world.triggered_wanted, 0);
	kpool_sleep(10 * MICROSECOND);
	ADD(world.triggered_inside, -1);
	return 0;
}

static void triggered_done(struct kpool_task *task, int result)
{
	RULE(kpool_task_ran(task) || world.ending == ENDS_STOPPED);
	settle_debt();
}

static void trigger(void)
{
	int ret;

	ADD(world.owed, 1);
	SET(world.triggered_wanted, 1);
	ret = kpool_trigger(world.pool, &world.triggered);
	RULE(ret >= 0 || ret == -ESHUTDOWN);
	if (ret != 1)
		settle_debt();
	if (ret < 0)
		SET(world.triggered_wanted, 0);
}

static int give_errand(unsigned int *dice, struct lane *lane);

static int errand_run(struct kpool_task *task)
{
	struct errand *errand = (struct errand *)task;
	struct lane *lane = errand->lane;

	RULE(errand->may_run_on_caller || on_a_worker());
	RULE(kpool_deadline() == errand->deadline);
	errand->ran = true;
	if (lane) {
		RULE(!lane->inside++ && lane->last < errand->number);
		lane->last = errand->number;
		sometimes_nap(&errand->dice);
		lane->inside--;
		return 0;
	}

	switch (roll(&errand->dice, 16)) {
	case 0:
		use_a_group(&errand->dice);
		break;
	case 1:
		use_a_loop(&errand->dice);
		break;
	case 2:
		give_errand(&errand->dice, NULL);
		break;
	case 3:
		trigger();
		break;
	}
	sometimes_nap(&errand->dice);
	return 0;
}

static void errand_done(struct kpool_task *task, int result)
{
	struct errand *errand = (struct errand *)task;

	RULE(kpool_task_ran(task) == errand->ran);
	RULE(errand->ran ? !result : result == -ECANCELED || errand->deadline <= kpool_now());
	release_memory(errand);
	settle_debt();
}

static int give_errand(unsigned int *dice, struct lane *lane)
{
	struct errand *errand = zeroed_memory(sizeof(*errand));
	bool timed = !roll(dice, 4);
	int err;

	errand->task.run = errand_run;
	errand->task.done = errand_done;
	errand->dice = roll(dice, 1 << 20);
	errand->deadline = kpool_deadline();
	errand->may_run_on_caller = !timed;
	kpool_task_set_priority(&errand->task, roll(dice, 8) ? 0 : roll(dice, 3));
	if (!roll(dice, 8) && errand->deadline == KPOOL_FOREVER) {
		errand->deadline = kpool_now() + roll(dice, 500) * MICROSECOND;
		kpool_task_set_deadline(&errand->task, errand->deadline);
	}
	if (lane) {
		errand->lane = lane;
		errand->number = ++lane->submitted;
		kpool_task_set_strand(&errand->task, (unsigned long)lane);
	}

	if (timed)
		err = SUBMIT(kpool_execute_timed(world.pool, &errand->task,
						 roll(dice, 200) * MICROSECOND));
	else
		err = SUBMIT(kpool_execute(world.pool, &errand->task));
	RULE(!timed || err != -EBUSY);
	if (err)
		release_memory(errand);
	return err;
}

static int must_not_run(struct kpool_task *task)
{
	RULE(!"a cancelled task ran");
	return 0;
}

static void free_when_done(struct kpool_task *task, int result)
{
	release_memory(task);
	settle_debt();
}

/* Its memory becomes a new task at once, and that one must not be taken for this. */
static void be_reborn(struct kpool_task *task, int result)
{
	int err;

	*task = (struct kpool_task){ .run = must_not_run };
	err = kpool_schedule(world.pool, task, KPOOL_FOREVER / 2);
	RULE(err || (!kpool_cancel_sync(world.pool, task) &&
		     kpool_cancel(world.pool, task, true) == -ENOENT));
	free_when_done(task, result);
}

static int end_thread_in_run(struct kpool_task *task)
{
	if (on_a_worker())
		end_this_thread();
	return 0;
}

static void end_thread_in_done(struct kpool_task *task, int result)
{
	bool ran = kpool_task_ran(task);

	free_when_done(task, result);
	if (ran && on_a_worker())
		end_this_thread();
}

static int do_nothing(struct kpool_task *task)
{
	return 0;
}

static void give_odd_task(unsigned int *dice)
{
	struct kpool_task *task = zeroed_memory(sizeof(*task));
	unsigned int kind = roll(dice, 16);

	task->run = kind == 0 || kind == 1 ? end_thread_in_run : do_nothing;
	task->done = kind == 0 ? free_when_done : kind <= 2 ? end_thread_in_done : be_reborn;
	if (SUBMIT(kpool_execute(world.pool, task)))
		release_memory(task);
}

static int future_call(void *arg)
{
	unsigned int dice = (unsigned long)arg;

	sometimes_nap(&dice);
	return roll(&dice, 2) ? 1 : -EIO;
}

static void sequel_ran(void *arg, int result)
{
	settle_debt();
}

static void use_futures(struct driver *driver)
{
	int64_t timeout = roll(&driver->dice, 200) * MICROSECOND;
	struct kpool_future *futures = driver->futures;
	int i, how, result;

	for (i = 0; i < FUTURES; i++)
		kpool_future_init(&futures[i], future_call,
				  (void *)(unsigned long)roll(&driver->dice, 4096));
	if (!roll(&driver->dice, 3)) {
		if (roll(&driver->dice, 2))
			kpool_invoke_all(world.pool, futures, FUTURES, timeout);
		else
			kpool_invoke_any(world.pool, futures, FUTURES, timeout);
		for (i = 0; i < FUTURES; i++)
			RULE(kpool_future_poll(&futures[i]));
		return;
	}

	kpool_submit(world.pool, futures);
	if (roll(&driver->dice, 2))
		SUBMIT(kpool_future_then(futures, world.pool, sequel_ran, sequel_ran, NULL));
	if (kpool_future_wait(futures, timeout, NULL) == -ETIMEDOUT)
		kpool_future_cancel(futures, roll(&driver->dice, 2));
	how = kpool_future_wait(futures, KPOOL_FOREVER, &result);
	RULE(how == KPOOL_FUTURE_RAN ? result == 1 || result == -EIO : result < 0);
}

static void retune(unsigned int *dice)
{
	unsigned int max = 1 + roll(dice, 4);

	RULE(!kpool_resize(world.pool, roll(dice, max + 1), max));
	RULE(!kpool_set_queue_capacity(world.pool, roll(dice, 4) * roll(dice, 8)));
	RULE(!kpool_set_growth(world.pool, roll(dice, KPOOL_GROW_ADAPTIVE + 1)));
}

static int destroy_in_run(struct kpool_task *task)
{
	kpool_destroy(world.pool);
	return 0;
}

static void begin_the_end(void)
{
	static struct kpool_task destroyer;

	if (world.ending == ENDS_SHUT_DOWN) {
		kpool_shutdown(world.pool);
	} else if (world.ending == ENDS_STOPPED) {
		kpool_shutdown_now(world.pool, NULL);
	} else if (world.ending == ENDS_DRAINED) {
		kpool_drain(world.pool, 0);
	} else if (world.ending == ENDS_DESTROYED_BY_A_TASK) {
		destroyer = (struct kpool_task){ .run = destroy_in_run };
		RULE(kpool_trigger(world.pool, &destroyer) == 1);
	}
}

static void take_a_step(struct driver *driver)
{
	unsigned int *dice = &driver->dice;
	unsigned int choice = roll(dice, 32);

	if (choice < 8)
		give_errand(dice, NULL);
	else if (choice < 16)
		give_errand(dice, &driver->lanes[roll(dice, STRANDS)]);
	else if (choice < 19)
		post();
	else if (choice < 21)
		trigger();
	else if (choice < 23)
		use_a_group(dice);
	else if (choice < 24)
		use_a_loop(dice);
	else if (choice < 27)
		use_futures(driver);
	else if (choice < 30)
		give_odd_task(dice);
	else if (choice < 31)
		kpool_flush(world.pool, roll(dice, 200) * MICROSECOND);
	else
		retune(dice);
}

static int drive(void *arg)
{
	struct driver *driver = arg;
	int step;

	for (step = 0; step < world.steps; step++) {
		kpool_set_context(1 + roll(&driver->dice, 1000));
		if (driver == world.drivers && step == world.steps * 3 / 4)
			begin_the_end();
		take_a_step(driver);
	}
	/* The last of these lets a destroyed pool free itself, with the calls still inside it. */
	RULE(!kpool_cancel_sync(world.pool, &driver->pin));
	return 0;
}

static int mark_worker(void **slot, void *data)
{
	*slot = &world;
	return 0;
}

static void note_termination(struct kpool *pool, void *data)
{
	SET(world.terminated, 1);
}

static void audit(void)
{
	struct kpool_stats *stats = zeroed_memory(sizeof(*stats));
	int64_t give_up = kpool_now() + 60000000 * MICROSECOND;

	if (world.ending == ENDS_IDLE)
		RULE(!kpool_wait_idle(world.pool, KPOOL_FOREVER));
	if (world.ending != ENDS_DESTROYED_BY_A_TASK) {
		RULE(!kpool_drain(world.pool, give_up - kpool_now()));
		kpool_get_stats(world.pool, stats);
		RULE(stats->accepted == stats->ended && !stats->queued && !stats->running);
		kpool_destroy(world.pool);
	}
	while (!GET(world.terminated) && kpool_now() < give_up)
		kpool_sleep(1000 * MICROSECOND);

	RULE(GET(world.terminated));
	RULE(!GET(world.owed));
	RULE(!GET(world.triggered_wanted) || world.ending == ENDS_STOPPED);
	release_memory(stats);
}

/* Any 25 seeds in a row cover each rejection policy with each ending. */
static void check_rules(unsigned int seed, int steps)
{
	static const struct kpool_hooks hooks = { .worker_start = mark_worker,
						  .terminated = note_termination };
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool *threads;
	int i;

	memset(&world, 0, sizeof(world));
	world.seed = seed;
	world.steps = steps;
	world.ending = seed / (KPOOL_REJECT_BLOCK + 1) % NR_ENDINGS;
	world.triggered.run = triggered_run;
	world.triggered.done = triggered_done;

	config.core_size = DRIVERS;
	config.max_size = DRIVERS;
	RULE(!kpool_create(&config, &threads));
	config.queue_capacity = 4;
	config.keep_alive_ns = 1000 * MICROSECOND;
	config.reject = seed % (KPOOL_REJECT_BLOCK + 1);
	config.hooks = &hooks;
	RULE(!kpool_create(&config, &world.pool));

	for (i = 0; i < DRIVERS; i++) {
		struct driver *driver = &world.drivers[i];

		driver->dice = seed * DRIVERS + i;
		driver->pin.run = must_not_run;
		RULE(!kpool_schedule(world.pool, &driver->pin, KPOOL_FOREVER / 2));
		kpool_future_init(&driver->future, drive, driver);
	}
	for (i = 0; i < DRIVERS; i++)
		RULE(!kpool_submit(threads, &world.drivers[i].future));
	kpool_destroy(threads);
	audit();
}

#endif
