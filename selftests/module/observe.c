// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Watching the module's pools through sysfs and tracefs, and what takes root to test. */
#include <fcntl.h>
#include <kpool-ops.h>
#include <poll.h>
#include <sys/stat.h>

#include "observed.h"
#include "suite.h"

#define TRACER "/sys/kernel/tracing/instances/kpool-test"
#define NOBODY 65534

static char text[1 << 16];

FIXTURE(observe)
{
	char nothing;
};

FIXTURE_SETUP(observe)
{
	setenv("KPOOL_ENGINE", "kernel", 1);
	pools_setup();
}

FIXTURE_TEARDOWN(observe)
{
	rmdir(TRACER);
	if (__test_passed(_metadata))
		pools_teardown();
}

static const char *read_all(int fd)
{
	size_t length = 0;
	ssize_t more;

	lseek(fd, 0, SEEK_SET);
	while ((more = read(fd, text + length, sizeof(text) - 1 - length)) > 0)
		length += more;
	if (more < 0)
		die("cannot read: %m");
	text[length] = '\0';
	return text;
}

static bool is_woken(int fd, int64_t timeout_ns)
{
	struct pollfd source = { .fd = fd, .events = POLLPRI };

	return poll(&source, 1, timeout_ns / MS) == 1;
}

TEST_F(observe, a_poller_of_alerts_wakes_for_the_incident_and_for_the_recovery)
{
	struct kpool_config config = named(1, 1, 2);
	struct kpool *pool;
	int fd;

	config.alert_fill = 100;
	config.alert_calm_ns = BRIEF;
	pool = create(&config);
	snprintf(text, sizeof(text), "/sys/class/kpool/%s/alerts", kpool_name(pool));
	fd = open(text, O_RDONLY);
	ASSERT_GE(fd, 0);
	EXPECT_STREQ("\n", read_all(fd));

	occupy(pool, 1);
	give(pool, probe());
	EXPECT_FALSE(is_woken(fd, BRIEF));
	give(pool, probe());
	ASSERT_TRUE(is_woken(fd, LONG_WAIT));
	EXPECT_STREQ("fill\n", read_all(fd));

	drain(pool);
	ASSERT_TRUE(is_woken(fd, LONG_WAIT));
	EXPECT_STREQ("\n", read_all(fd));
	close(fd);
}

/* The lines of the trace that are of @event and @pool, and end with @tail. */
static int count_traced(const char *event, struct kpool *pool, const char *tail)
{
	char head[160];
	int count = 0;

	snprintf(head, sizeof(head), " kpool_%s: pool=%s ", event, kpool_name(pool));
	for (const char *line = text; (line = strstr(line, head)); line++)
		count += !strncmp(strchrnul(line, '\n') - strlen(tail), tail, strlen(tail));
	return count;
}

TEST_F(observe, every_tracepoint_tells_its_part)
{
	struct kpool_config config = named(1, 1, 1);
	struct kpool_task tasks[3] = {};
	struct kpool *pool;
	int fd;

	ASSERT_EQ(0, mkdir(TRACER, 0700));
	fd = open(TRACER "/events/kpool/enable", O_WRONLY);
	ASSERT_EQ(1, write(fd, "1", 1));
	close(fd);

	config.alert_rejections = 1;
	config.workers = KPOOL_WORKERS_KTHREAD;
	pool = create(&config);
	kpool_prep_sleep(&tasks[0], HOUR);
	kpool_prep_nop(&tasks[1]);
	kpool_prep_nop(&tasks[2]);
	ASSERT_EQ(0, kpool_execute(pool, &tasks[0]));
	AWAIT_STAT(pool, running, 1);
	ASSERT_EQ(0, kpool_execute(pool, &tasks[1]));
	ASSERT_EQ(-EBUSY, kpool_execute(pool, &tasks[2]));
	ASSERT_EQ(-EINPROGRESS, kpool_cancel(pool, &tasks[0], true));
	terminate(pool);
	fd = open(TRACER "/trace", O_RDONLY);
	read_all(fd);
	close(fd);

	EXPECT_EQ(2, count_traced("submit", pool, "value=0"));
	EXPECT_EQ(2, count_traced("start", pool, "value=0"));
	EXPECT_EQ(1, count_traced("end", pool, "value=0"));
	EXPECT_EQ(1, count_traced("end", pool, "value=-4"));
	EXPECT_EQ(1, count_traced("reject", pool, "value=0"));
	EXPECT_EQ(1, count_traced("worker", pool, "start workers=1"));
	EXPECT_EQ(1, count_traced("worker", pool, "exit workers=0"));
	EXPECT_EQ(1, count_traced("state", pool, "state=SHUTDOWN"));
	EXPECT_EQ(1, count_traced("state", pool, "state=TERMINATED"));
	EXPECT_EQ(1, count_traced("alert", pool, "1 of 1 workers active, 1 of 1 queued"));
}

/* Returns the errno with which another user fails to open @pool. */
static int stranger_opens(struct kpool *pool)
{
	struct kpool *handle;
	pid_t child = fork();
	int status;

	if (!child)
		_exit(setgid(NOBODY) || setuid(NOBODY) ? 0 :
							 -kpool_open(kpool_name(pool), &handle));
	if (waitpid(child, &status, 0) != child || !WIFEXITED(status))
		die("the stranger did not exit");
	return WEXITSTATUS(status);
}

TEST(another_user_is_refused_at_the_socket_even_if_its_mode_is_widened)
{
	struct kpool_config config = named(1, 1, 1);
	char directory[] = "/tmp/kp.XXXXXX";
	struct kpool *pool;

	ASSERT_NE(NULL, mkdtemp(directory));
	ASSERT_EQ(0, chmod(directory, 0755));
	setenv("KPOOL_SOCKET_DIR", directory, 1);
	config.engine = KPOOL_ENGINE_EMBEDDED;
	ASSERT_EQ(0, kpool_create(&config, &pool));
	EXPECT_EQ(EPERM, stranger_opens(pool));

	snprintf(text, sizeof(text), "%s/kpool.%s", directory, kpool_name(pool));
	ASSERT_EQ(0, chmod(text, 0666));
	EXPECT_EQ(ECONNRESET, stranger_opens(pool));
	kpool_destroy(pool);
	EXPECT_EQ(0, rmdir(directory));
}

TEST_HARNESS_MAIN
