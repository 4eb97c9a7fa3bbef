// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A pool of a program's functions in sysfs and behind the device, while it runs and while not. */
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "machine.h"
#include "observed.h"
#include "reporter.h"
#include "suite.h"

#define SHOWN(pool, file) read_text(POOL_FILE(pool, file))
#define STORE(pool, file, text) write_text(POOL_FILE(pool, file), text)

FIXTURE(published)
{
	char nothing;
};

FIXTURE_SETUP(published)
{
	setenv("KPOOL_ENGINE", "kernel", 1);
	pools_setup();
}

FIXTURE_TEARDOWN(published)
{
	if (__test_passed(_metadata))
		pools_teardown();
}

TEST_F(published, a_read_shows_all_that_had_ended_before_it)
{
	struct kpool *pool = make_named(2, 2, 8);
	const char *name = kpool_name(pool);

	EXPECT_EQ(read_every_file("system"), read_every_file(name));
	for (int i = 1; i <= scaled(200); i++) {
		give(pool, probe());
		drain(pool);
		ASSERT_EQ(i, pool_figure(name, "completed"));
	}
	ASSERT_EQ(0, kpool_resize(pool, 3, 5));
	EXPECT_STREQ("3 5", SHOWN(name, "sizes"));
	EXPECT_EQ(0, pool_figure(name, "stale_ns"));
}

TEST_F(published, a_write_has_acted_when_it_returns_or_has_changed_nothing)
{
	struct kpool *pool = make_named(1, 1, 8);
	const char *name = kpool_name(pool);
	struct probe *last = NULL;

	for (int i = 0; i < 4; i++)
		last = give(pool, gate());
	ASSERT_EQ(0, STORE(name, "sizes", "4 16"));
	EXPECT_EQ(16, stats(pool).max_size);
	AWAIT_COUNT(&last->runs, 1);
	EXPECT_EQ(getpid(), await_event(pool, KPOOL_EVENT_SETTING, false).actor.pid);

	EXPECT_EQ(-EINVAL, STORE(name, "sizes", "9 3"));
	EXPECT_EQ(-ERANGE, STORE(name, "max_size", "0"));
	EXPECT_EQ(-EBADMSG, STORE(name, "core_size", "2x"));
	EXPECT_EQ(-EPERM, STORE(name, "reject", "discard"));
	EXPECT_EQ(2, stats(pool).events);
}

TEST_F(published, a_poller_of_state_wakes_with_nobody_reading)
{
	struct kpool *pool = make_named(1, 1, 8);
	struct pollfd source = { .fd = open(POOL_FILE(kpool_name(pool), "state"), O_RDONLY),
				 .events = POLLPRI };
	char text[16] = "";

	occupy(pool, 1);
	ASSERT_LT(0, read(source.fd, text, sizeof(text)));
	ASSERT_EQ(0, kpool_resize(pool, 1, 2));
	EXPECT_EQ(0, poll(&source, 1, BRIEF / MS));
	ASSERT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(1, poll(&source, 1, LONG_WAIT / MS));
	EXPECT_STREQ("SHUTDOWN", SHOWN(kpool_name(pool), "state"));
	close(source.fd);
}

TEST_F(published, it_is_gone_when_destroy_returns_though_a_child_has_its_descriptor)
{
	struct kpool *pool = make_named(1, 1, 8), *outside = open_from_outside(pool);
	char *name = strdupa(kpool_name(pool));
	pid_t heir = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

	if (!heir)
		_exit(pause());
	kpool_destroy(disown(pool));
	EXPECT_FALSE(pool_exists(name));
	EXPECT_EQ(KPOOL_TERMINATED, stats(outside).state);
	EXPECT_EQ(-ECONNRESET, kpool_resize(outside, 1, 2));
	kpool_destroy(outside);
	child_kill(&(struct child){ .pid = heir });
}

static void destroy_and_exit(const void *pool)
{
	kpool_destroy((struct kpool *)pool);
	exit(0);
}

TEST_F(published, a_child_that_ends_leaves_its_parents_pool)
{
	struct kpool *pool = make_named(1, 1, 8);
	struct child child = child_start(destroy_and_exit, pool);

	EXPECT_EQ(0, child_join(&child));
	close(child.line);
	finish(give(pool, probe()));
	drain(pool);
	EXPECT_EQ(1, pool_figure(kpool_name(pool), "completed"));
}

/* Runs 7 tasks and holds one more. Then it says what its pool is like whenever it is asked. */
static void run_program(const void *unused)
{
	struct kpool *pool = make_named(1, 2, 8);
	struct kpool_stats seen;

	for (int i = 0; i < 7; i++)
		finish(give(pool, labelled(probe(), "early")));
	drain(pool);
	occupy(pool, 1);
	say(STDOUT_FILENO, kpool_name(pool));
	while (hear(STDIN_FILENO)) {
		seen = stats(pool);
		say(STDOUT_FILENO, path_of("%s %u %u %u", kpool_state_name(seen.state),
					   seen.core_size, seen.max_size, seen.queue_capacity));
	}
}

/* Keeps a task running, so that the pool never rests. */
static void stay_busy(const void *unused)
{
	struct kpool *pool = make_named(1, 1, 8);

	occupy(pool, 1);
	say(STDOUT_FILENO, kpool_name(pool));
	hear(STDIN_FILENO);
}

TEST_F(published, a_stopped_program_has_figures_though_nobody_had_read_them)
{
	long long accepted = 0;

	/* Nothing tells of a report but a read, which would ask for one. */
	for (int64_t pause_ns = SECOND / 2; !accepted; pause_ns *= 2) {
		struct child program = child_start(stay_busy, NULL);
		char *name = strdupa(hear(program.line));

		ASSERT_LT(pause_ns, LONG_WAIT);
		kpool_sleep(pause_ns);
		MUST(kill(program.pid, SIGSTOP));
		MUST(waitpid(program.pid, NULL, WUNTRACED));
		accepted = pool_figure(name, "accepted");
		child_kill(&program);
		close(program.line);
	}
}

#define FREEZER "/sys/fs/cgroup/kpool-published"

FIXTURE(halted)
{
	struct child program;
	char name[KPOOL_NAME_SIZE];
	struct kpool *handle;
};

FIXTURE_VARIANT(halted)
{
	bool frozen;
};

FIXTURE_VARIANT_ADD(halted, stopped) {
	false
};
FIXTURE_VARIANT_ADD(halted, frozen) {
	true
};

FIXTURE_SETUP(halted)
{
	setenv("KPOOL_ENGINE", "kernel", 1);
	pools_setup();
	self->program = child_start(run_program, NULL);
	snprintf(self->name, sizeof(self->name), "%s", hear(self->program.line));
	ASSERT_EQ(0, kpool_open(self->name, &self->handle));
	mkdir(FREEZER, 0755);
	ASSERT_EQ(0,
		  write_text(FREEZER "/cgroup.procs", strdupa(path_of("%d", self->program.pid))));
}

FIXTURE_TEARDOWN(halted)
{
	child_kill(&self->program);
	EXPECT_FALSE(pool_exists(self->name));
	kpool_destroy(self->handle);
	AWAIT(!rmdir(FREEZER));
}

static void halt(struct child *program, bool frozen)
{
	if (frozen) {
		MUST(write_text(FREEZER "/cgroup.freeze", "1"));
		AWAIT(strstr(read_text(FREEZER "/cgroup.events"), "frozen 1"));
	} else {
		MUST(kill(program->pid, SIGSTOP));
		MUST(waitpid(program->pid, NULL, WUNTRACED));
	}
}

static void resume(struct child *program)
{
	MUST(write_text(FREEZER "/cgroup.freeze", "0"));
	MUST(kill(program->pid, SIGCONT));
}

static const char *own_view(struct child *program)
{
	say(program->line, "well?");
	return hear(program->line);
}

TEST_F(halted, its_last_figures_are_given_and_marked)
{
	static struct kpool_label label;
	struct kpool_worker worker;

	ASSERT_EQ(0, kpool_get_label(self->handle, 2, &label));
	ASSERT_EQ(1, kpool_get_workers(self->handle, 0, &worker, 1));
	halt(&self->program, variant->frozen);

	EXPECT_EQ(read_every_file("system"), read_every_file(self->name));
	EXPECT_EQ(7, pool_figure(self->name, "completed"));
	linger();
	EXPECT_LE(BRIEF, pool_figure(self->name, "stale_ns"));
	EXPECT_LE(BRIEF, stats(self->handle).stale_ns);
	label.count = 0;
	worker.tid = 0;
	ASSERT_EQ(0, kpool_get_label(self->handle, 2, &label));
	EXPECT_EQ(7, label.count);
	ASSERT_EQ(1, kpool_get_workers(self->handle, 0, &worker, 1));
	EXPECT_EQ(0, access(path_of("/proc/%d/task/%d", self->program.pid, worker.tid), F_OK));

	resume(&self->program);
	EXPECT_EQ(0, pool_figure(self->name, "stale_ns"));
}

TEST_F(halted, changes_are_checked_shown_and_kept_for_when_it_goes_on)
{
	halt(&self->program, variant->frozen);
	EXPECT_EQ(-EINVAL, STORE(self->name, "core_size", "4"));
	EXPECT_EQ(0, STORE(self->name, "max_size", "16"));
	EXPECT_EQ(0, STORE(self->name, "core_size", "4"));
	EXPECT_EQ(-EINVAL, kpool_resize(self->handle, 5, 3));
	EXPECT_EQ(-EPERM, STORE(self->name, "reject", "discard"));
	for (int i = 1; i <= 3 * KPOOL_EVENTS_KEPT; i++)
		ASSERT_EQ(0, kpool_set_queue_capacity(self->handle, i));
	EXPECT_STREQ("4 16", SHOWN(self->name, "sizes"));
	EXPECT_EQ(192, config_of(self->handle).queue_capacity);
	EXPECT_EQ(0, kpool_shutdown(self->handle));
	EXPECT_STREQ("RUNNING", SHOWN(self->name, "state"));
	EXPECT_EQ(-ETIMEDOUT, kpool_wait_idle(self->handle, BRIEF));

	resume(&self->program);
	AWAIT(!strcmp(own_view(&self->program), "SHUTDOWN 4 16 192"));
	EXPECT_EQ(getpid(), await_event(self->handle, KPOOL_EVENT_STOP, false).actor.pid);
}

TEST_HARNESS_MAIN
