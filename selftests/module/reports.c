// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a program that is slow, silent, newer or lying can do to those who read its pool. */
#include <limits.h>
#include <sys/ioctl.h>

#include "client.h"
#include "observed.h"
#include "reporter.h"
#include "suite.h"

#define NEWER_KEY 31

static struct reporter told;
/* How the program's thread answers. */
static atomic_llong delay_ns;
static atomic_int result_of_inspect, result_of_change;

static int answer_orders(void *unused)
{
	while (!reporter_fetch(&told, KPOOL_FOREVER)) {
		unsigned int command = told.order.serial ? told.order.command : 0;

		kpool_sleep(delay_ns);
		reporter_report(&told, command == KPOOL_IOC_INSPECT	? result_of_inspect :
				       command == KPOOL_IOC_RECONFIGURE ? result_of_change :
									  0);
	}
	return 0;
}

FIXTURE(reports)
{
	struct kpool *handle;
};

FIXTURE_SETUP(reports)
{
	reporter_start(&told);
	ASSERT_EQ(0, kpool_open(told.pool, &self->handle));
}

FIXTURE_TEARDOWN(reports)
{
	EXPECT_EQ(0, ioctl(told.fd, KPOOL_IOC_WITHDRAW));
	EXPECT_FALSE(pool_exists(told.pool));
}

static long long sleeps(void)
{
	return strtoll(thread_status(gettid(), "voluntary_ctxt_switches"), NULL, 10);
}

/* A reader sleeps 5 ms at a time, so its sleeps measure its wait, however slow the machine is. */
TEST_F(reports, a_silent_program_gets_under_a_second_for_all_the_files_of_all_its_pools)
{
	static struct reporter others[4];
	int files = read_every_file("system");
	long long before;

	for (int i = 0; i < ARRAY_SIZE(others); i++)
		reporter_start(&others[i]);
	before = sleeps();
	for (int i = 0; i < 2 * ARRAY_SIZE(others); i++)
		ASSERT_EQ(files, read_every_file(others[i / 2].pool));
	EXPECT_EQ(0, write_text(POOL_FILE(told.pool, "sizes"), "2 3"));
	EXPECT_LT(sleeps() - before, SECOND / (5 * MS));
	EXPECT_LT(0, pool_figure(told.pool, "stale_ns"));

	actor_start(answer_orders, NULL);
	AWAIT(!pool_figure(told.pool, "stale_ns"));
}

static void read_for_ever(const void *pool)
{
	act_as(ALICE);
	say(STDOUT_FILENO, "reading");
	for (;;)
		pool_figure(pool, "accepted");
}

TEST_F(reports, prompt_answers_to_an_accomplice_earn_no_more_of_roots_time)
{
	static struct reporter silent;
	struct child accomplice;
	long long before;

	reporter_start(&silent);
	accomplice = child_start(read_for_ever, told.pool);
	actor_start(answer_orders, NULL);
	hear(accomplice.line);
	before = sleeps();
	for (int i = 0; i < 4; i++)
		EXPECT_LT(0, pool_figure(silent.pool, "stale_ns"));
	EXPECT_LT(sleeps() - before, SECOND / (5 * MS));
	child_kill(&accomplice);
}

TEST_F(reports, a_program_that_answers_just_in_time_is_soon_not_waited_for)
{
	int fresh = 0;

	delay_ns = 300 * MS;
	actor_start(answer_orders, NULL);
	for (int i = 0; i < 40; i++)
		fresh += !pool_figure(told.pool, "stale_ns");
	/* Two, but for the times that this thread could not run. */
	EXPECT_LT(fresh, 10);
}

TEST_F(reports, an_answer_that_does_not_fit_the_question_is_an_error)
{
	static const int results[] = { 1, INT_MAX, -EINTR, -EAGAIN, -512, -529, INT_MIN };
	static struct kpool_label label;
	struct kpool_error why;
	struct kpool_config config = sized(2, 4, 8);

	memset(&told.report.why, '\e', sizeof(told.report.why));
	actor_start(answer_orders, NULL);
	for (int i = 0; i < ARRAY_SIZE(results); i++) {
		result_of_inspect = result_of_change = results[i];
		EXPECT_EQ(-EPROTO, kpool_get_label(self->handle, 0, &label));
		EXPECT_EQ(-EPROTO,
			  kpool_reconfigure(self->handle, &config, KPOOL_ALL_FIELDS, &why));
		EXPECT_EQ(NULL, strchr(why.text, '\e'));
	}
}

TEST_F(reports, a_program_cannot_pass_for_another_or_turn_its_state_back)
{
	struct kpool_worker worker = { .tid = 1 };
	struct kpool_stats seen;
	struct kpool_info info;

	told.report.stats.state = KPOOL_TERMINATED + 1;
	EXPECT_EQ(-EINVAL, reporter_report(&told, 0));
	told.report.stats.state = KPOOL_STOP;
	EXPECT_EQ(0, reporter_report(&told, 0));

	told.report.stats = (struct kpool_stats){ .engine = KPOOL_ENGINE_EMBEDDED, .stale_ns = 5 };
	told.report.records = ADDRESS(&(struct kpool_worker){ .tid = 1 });
	told.report.records_size = sizeof(worker);
	result_of_inspect = 1;
	actor_start(answer_orders, NULL);
	ASSERT_EQ(0, kpool_get_stats(self->handle, &seen));
	EXPECT_EQ(KPOOL_STOP, seen.state);
	EXPECT_EQ(KPOOL_ENGINE_KERNEL, seen.engine);
	EXPECT_EQ(0, seen.stale_ns);
	ASSERT_EQ(1, kpool_get_workers(self->handle, 0, &worker, 1));
	EXPECT_EQ(0, worker.tid);
	ASSERT_EQ(0, kpool_get_info(self->handle, &info));
	EXPECT_EQ(getpid(), info.pid);
}

TEST_F(reports, changes_of_the_limit_push_no_other_event_out)
{
	struct kpool_event event = { .number = 1, .kind = KPOOL_EVENT_STOP };

	told.report.events = ADDRESS(&event);
	told.report.nr_events = 1;
	for (; event.number < 4 * KPOOL_EVENTS_KEPT; event.number++) {
		ASSERT_EQ(0, reporter_report(&told, 0));
		event.kind = KPOOL_EVENT_LIMIT;
	}
	ASSERT_TRUE(read_watched(kpool_watch(told.pool), &event));
	EXPECT_EQ(KPOOL_EVENT_STOP, event.kind);
}

TEST_F(reports, a_newer_program_may_have_settings_and_choices_that_the_module_lacks)
{
	struct kpool_ioc_query arg = { .size = sizeof(arg) };
	struct client operator;

	_Static_assert(NEWER_KEY >= KPOOL_NR_KEYS, "the module must not know it");
	ASSERT_EQ(0, client_attach(&operator, NO_RING, told.pool));
	EXPECT_EQ(-EINVAL, retune(&operator, NEWER_KEY, 6));

	set_value(&told.report.settings, NEWER_KEY, 5);
	set_value(&told.report.settings, KPOOL_KEY_GROWTH, 77);
	ASSERT_EQ(0, reporter_report(&told, 0));
	EXPECT_STREQ("77", read_text(POOL_FILE(told.pool, "growth")));
	EXPECT_EQ(0, write_text(POOL_FILE(told.pool, "core_size"), "2"));
	EXPECT_EQ(0, retune(&operator, NEWER_KEY, 6));
	ASSERT_EQ(0, control(&operator, KPOOL_IOC_QUERY, &arg));
	EXPECT_EQ(6, arg.settings.value[NEWER_KEY]);
}

TEST_F(reports, a_handle_can_write_back_all_the_settings_of_an_older_program)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	told.report.settings.fields = 2 * KPOOL_FIELD(SPIN) - 1;
	actor_start(answer_orders, NULL);
	ASSERT_EQ(0, kpool_get_config(self->handle, &config));
	EXPECT_EQ(0, kpool_reconfigure(self->handle, &config, KPOOL_ALL_FIELDS, NULL));
	config.alert_stuck_ns = 5;
	EXPECT_EQ(-EINVAL, kpool_reconfigure(self->handle, &config, KPOOL_ALL_FIELDS, NULL));
}

static void use_the_parents_descriptor(const void *unused)
{
	_exit(ioctl(told.fd, KPOOL_IOC_WITHDRAW) ? errno : 0);
}

TEST_F(reports, malformed_calls_are_refused)
{
	struct child child = child_start(use_the_parents_descriptor, NULL);
	struct reporter other;
	struct {
		struct kpool_ioc_publish known;
		uint64_t newer;
	} arg = { reporter_prepare(&other), 1 };
	struct client operator;

	EXPECT_EQ(ECHILD, WEXITSTATUS(child_join(&child)));
	ASSERT_EQ(0, client_attach(&operator, NO_RING, told.pool));
	EXPECT_EQ(-EPERM, outcome(&operator, nop_op(1)));
	EXPECT_EQ(-EINVAL, reporter_fetch(&told, -1));
	told.report.nr_events = KPOOL_EVENTS_KEPT + 1;
	EXPECT_EQ(-EINVAL, reporter_report(&told, 0));
	told.report.nr_events = 1;
	EXPECT_EQ(-EFAULT, reporter_report(&told, 0));

	arg.known.size = sizeof(arg.known) - 8;
	EXPECT_EQ(-EMSGSIZE, reporter_publish(&other, &arg));
	arg.known.size = sizeof(arg);
	EXPECT_EQ(-E2BIG, reporter_publish(&other, &arg));
	arg.newer = 0;
	memset(arg.known.name, 'n', sizeof(arg.known.name));
	EXPECT_EQ(-ENAMETOOLONG, reporter_publish(&other, &arg));
	snprintf(arg.known.name, sizeof(arg.known.name), "a/b");
	EXPECT_EQ(-EILSEQ, reporter_publish(&other, &arg));
	snprintf(arg.known.name, sizeof(arg.known.name), "fine");
	EXPECT_EQ(0, reporter_publish(&other, &arg));
}

TEST_HARNESS_MAIN
