/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Cases that run inside the kernel. Stock kernels have no KUnit. */
#ifndef SELFTESTS_KMOD_HARNESS_H
#define SELFTESTS_KMOD_HARNESS_H

#include <linux/completion.h>
#include <linux/kpool.h>
#include <linux/sched.h>
#include <linux/time64.h>

#define MS ((s64)NSEC_PER_MSEC)
#define HOUR (3600000 * MS)
/* A time that only a broken pool lets pass. */
#define LONG_WAIT (30000 * MS)

struct test_case {
	const char *name;
	void (*run)(void);
};

/* Ends with a nameless entry. */
extern const struct test_case test_cases[];

void expect_equal(s64 expected, s64 seen, const char *text, int line);

#define EXPECT_EQ(expected, seen) expect_equal(expected, seen, #seen, __LINE__)
#define EXPECT(condition) EXPECT_EQ(true, !!(condition))

/* A task that records what happens to it. It lives until the case has ended. */
struct probe {
	struct kpool_task task;
	int (*body)(struct probe *probe);
	struct completion begun, gate, ended;
	atomic_t runs, dones;
	int result;
	bool done_could_sleep;
	struct task_struct *thread;
	char comm[TASK_COMM_LEN];
};

/* A run calls @body, if there is one, and otherwise returns 0. */
struct probe *probe(int (*body)(struct probe *probe));
/* Waits at its gate, until that opens or the task is interrupted. */
struct probe *gate(void);
/* These two wait for its first run, and for its done. The second opens its gate. */
void await_begun(struct probe *probe);
int finish(struct probe *probe);

/* The case's one pool, which is destroyed after it unless the case sets this to NULL. */
extern struct kpool *pool;

struct kpool_config sized(unsigned int core, unsigned int max, unsigned int queue);
/* Returns false, having failed the case, if there is no pool. */
bool create(struct kpool_config config);
struct probe *give(struct probe *probe);
struct kpool_stats *stats(void);

/* The cases that are not in api.c. */
void every_way_to_submit_and_to_wait_keeps_its_rule(void);
void waits_nest_until_the_stack_is_nearly_used_up(void);
void a_trigger_answers_and_runs_as_a_workqueue_does(void);
void an_interrupt_may_delay_a_task_and_move_its_time(void);
void an_adaptive_pool_grows_for_tasks_that_sleep(void);
void each_task_of_a_lasting_overload_is_run_or_shed(void);
void a_new_tenant_gets_room_and_a_worker_even_with_interrupts_off(void);

#endif
