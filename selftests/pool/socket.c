// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The socket of a named embedded pool. Each case has a directory of its own. */
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "observed.h"
#include "suite.h"

#define MAX_WATCHERS 64
#define MANY_HANDLES 100

static char directory[16] = "/tmp/kp.XXXXXX";

FIXTURE(socket)
{
	char nothing;
};

FIXTURE_SETUP(socket)
{
	ASSERT_NE(NULL, mkdtemp(directory));
	setenv("KPOOL_SOCKET_DIR", directory, 1);
	setenv("KPOOL_ENGINE", "embedded", 1);
	pools_setup();
}

FIXTURE_TEARDOWN(socket)
{
	if (!__test_passed(_metadata))
		return;
	pools_teardown();
	if (rmdir(directory))
		die("%s: %m", directory);
}

/* Valid until the next call. */
static const char *path_of(const char *name)
{
	static char path[108];

	snprintf(path, sizeof(path), "%s/kpool.%.80s", directory, name);
	return path;
}

struct program {
	pid_t pid;
	pid_t heir; /* its child, if it has one */
	char name[KPOOL_NAME_SIZE];
};

static _Noreturn void run_program(int report, bool forks)
{
	struct program self = { .pid = getpid() };

	snprintf(self.name, sizeof(self.name), "%s", kpool_name(make_named(1, 2, 8)));
	if (forks && !fork())
		self.heir = getpid();
	/* Only the heir can tell that fork() has returned in it. */
	if ((!forks || self.heir) && write(report, &self, sizeof(self)) != sizeof(self))
		_exit(1);
	/* Not for ever, in case the test fails before it kills us. */
	sleep(TEST_TIMEOUT_DEFAULT);
	_exit(1);
}

static struct program start_program(bool forks)
{
	struct program program;
	int ends[2];

	if (pipe(ends))
		die("no pipe: %m");
	if (!fork())
		run_program(ends[1], forks);
	close(ends[1]);
	if (read(ends[0], &program, sizeof(program)) != sizeof(program))
		die("the program did not start");
	close(ends[0]);
	return program;
}

static void signal_and_wait(pid_t pid, int signal)
{
	if (kill(pid, signal) || waitpid(pid, NULL, WUNTRACED) != pid)
		die("cannot signal %d: %m", pid);
}

TEST_F(socket, it_is_private_whatever_the_umask_and_goes_with_its_pool)
{
	char name[KPOOL_NAME_SIZE];
	struct kpool *pool, *outside;
	struct kpool_stats seen;
	struct stat status;

	umask(0);
	pool = make_named(1, 1, 8);
	snprintf(name, sizeof(name), "%s", kpool_name(pool));
	ASSERT_EQ(0, stat(path_of(name), &status));
	EXPECT_EQ(S_IFSOCK | 0600, status.st_mode);
	EXPECT_TRUE(is_listed(name));

	outside = open_from_outside(pool);
	kpool_destroy(disown(pool));
	EXPECT_EQ(-1, stat(path_of(name), &status));
	EXPECT_EQ(-ECONNRESET, kpool_get_stats(outside, &seen));
	kpool_destroy(outside);
	EXPECT_EQ(-ENOENT, kpool_open(name, &outside));
}

TEST_F(socket, a_pool_without_a_name_opens_nothing)
{
	uint64_t before = open_descriptors();

	finish(give(make_pool(1, 1, 8), probe()));
	EXPECT_EQ(before, open_descriptors());
	/* Only an empty directory can be removed. */
	ASSERT_EQ(0, rmdir(directory));
	ASSERT_EQ(0, mkdir(directory, 0700));
}

TEST_F(socket, a_stopped_program_is_down_and_never_carries_out_the_request)
{
	struct program program = start_program(false);
	struct kpool *outside;

	ASSERT_EQ(0, kpool_open(program.name, &outside));
	signal_and_wait(program.pid, SIGSTOP);
	EXPECT_TRUE(is_listed(program.name));
	EXPECT_EQ(-EHOSTDOWN, kpool_resize(outside, 4, 4));
	EXPECT_EQ(-EHOSTDOWN, kpool_resize(outside, 5, 5));
	EXPECT_EQ(-EHOSTDOWN, kpool_await_termination(outside, 0));

	/* The handle stays open, or its closing would be what withdraws the request. */
	kill(program.pid, SIGCONT);
	for (int i = 0; i < 2; i++) {
		struct kpool *again;

		ASSERT_EQ(0, kpool_open(program.name, &again));
		EXPECT_EQ(2, stats(again).max_size);
		kpool_destroy(again);
	}
	kpool_destroy(outside);
	signal_and_wait(program.pid, SIGKILL);
	EXPECT_FALSE(is_listed(program.name));
}

TEST_F(socket, a_killed_program_is_not_listed_though_its_child_lives)
{
	struct program program = start_program(true);

	EXPECT_TRUE(is_listed(program.name));
	signal_and_wait(program.pid, SIGKILL);
	EXPECT_FALSE(is_listed(program.name));
	EXPECT_EQ(-1, access(path_of(program.name), F_OK));
	EXPECT_EQ(0, kill(program.heir, SIGKILL));
}

TEST_F(socket, a_child_that_ends_leaves_its_parents_socket)
{
	struct kpool *pool = make_named(1, 1, 8);

	for (int destroys = 0; destroys < 2; destroys++) {
		pid_t child = fork();
		int status;

		if (!child && destroys)
			kpool_destroy(disown(pool));
		if (!child)
			exit(0);
		ASSERT_EQ(child, waitpid(child, &status, 0));
		EXPECT_EQ(0, status);
		kpool_destroy(open_from_outside(pool));
	}
}

static atomic_int hung, may_return;

static void hang(struct kpool *pool, const struct kpool_event *event, void *data)
{
	bump(&hung);
	count_reaches(&may_return, 1, HOUR);
}

TEST_F(socket, a_hung_callback_does_not_stop_the_answers)
{
	static const struct kpool_hooks hooks = { .alert = hang };
	struct kpool_config config = named(1, 1, 8);
	struct kpool *outside;

	config.hooks = &hooks;
	outside = open_from_outside(create(&config));
	ASSERT_EQ(0, kpool_set_queue_capacity(outside, 9));
	AWAIT_COUNT(&hung, 1);
	EXPECT_EQ(0, kpool_set_queue_capacity(outside, 10));
	EXPECT_EQ(10, stats(outside).queue_capacity);
	bump(&may_return);
	kpool_destroy(outside);
}

TEST_F(socket, a_directory_that_will_not_do_is_named_as_the_cause)
{
	struct kpool_config config = named(1, 1, 8);
	struct kpool_error why;
	struct kpool *pool;
	char path[200];

	snprintf(path, sizeof(path), "%s/missing", directory);
	setenv("KPOOL_SOCKET_DIR", path, 1);
	ASSERT_EQ(-ENOENT, kpool_create_explained(&config, &pool, &why));
	EXPECT_STREQ("cannot make a socket in KPOOL_SOCKET_DIR: No such file or directory",
		     why.text);

	snprintf(path, sizeof(path), "%s/%0100d", directory, 0);
	setenv("KPOOL_SOCKET_DIR", path, 1);
	EXPECT_EQ(-ENAMETOOLONG, kpool_create(&config, &pool));
}

static int dial(struct kpool *pool)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path_of(kpool_name(pool)));
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)))
		die("cannot connect: %m");
	return fd;
}

/* Sends @length bytes that start with the command, and returns the result in the reply. */
static int ask(int fd, __u32 command, __u32 size, __u32 word, size_t length)
{
	static __u32 packet[8192];

	memset(packet, 0, sizeof(packet));
	packet[0] = command;
	packet[2] = size;
	packet[3] = word;
	if (send(fd, packet, length, 0) != length || recv(fd, packet, sizeof(packet), 0) < 8)
		die("no reply to command %#x: %m", command);
	return (int)packet[1];
}

TEST_F(socket, a_malformed_request_is_refused_and_harms_nothing)
{
	const size_t stop = sizeof(struct kpool_ioc_shutdown);
	const size_t inspect = sizeof(struct kpool_ioc_inspect);
	const size_t submit = sizeof(struct kpool_ioc_submit);
	const size_t query = sizeof(struct kpool_ioc_query);
	struct kpool *pool = make_named(1, 1, 8);
	int fd = dial(pool);

	EXPECT_EQ(-EPERM, ask(fd, KPOOL_IOC_SHUTDOWN, stop, 0, 3));
	EXPECT_EQ(-EPERM, ask(fd, KPOOL_IOC_SUBMIT, submit, 0, 8 + submit));
	EXPECT_EQ(-EMSGSIZE, ask(fd, KPOOL_IOC_SHUTDOWN, stop, 0, 8));
	EXPECT_EQ(-EMSGSIZE, ask(fd, KPOOL_IOC_SHUTDOWN, stop, 0, 32768));
	EXPECT_EQ(-EMSGSIZE, ask(fd, KPOOL_IOC_SHUTDOWN, ~0U, 0, 8 + stop));
	EXPECT_EQ(-EINVAL, ask(fd, KPOOL_IOC_SHUTDOWN, stop, 1U << 20, 8 + stop));
	EXPECT_EQ(-EINVAL, ask(fd, KPOOL_IOC_INSPECT, inspect, 99, 8 + inspect));
	EXPECT_EQ(-EMSGSIZE, ask(fd, KPOOL_IOC_INSPECT, inspect, KPOOL_RECORD_LABEL, 8 + inspect));
	EXPECT_EQ(-EINVAL, ask(fd, KPOOL_IOC_QUERY, query, 1, 8 + query));
	EXPECT_EQ(0, ask(fd, KPOOL_IOC_QUERY, query, 0, 8 + query));
	EXPECT_EQ(KPOOL_RUNNING, stats(pool).state);
	close(fd);
}

TEST_F(socket, an_argument_may_be_longer_if_the_rest_is_zero)
{
	const size_t stop = sizeof(struct kpool_ioc_shutdown);
	struct kpool *pool = make_named(1, 1, 8);
	__u32 packet[6] = { KPOOL_IOC_SHUTDOWN, 1, stop + 8, 0, 0, 1 };
	int fd = dial(pool);

	EXPECT_EQ(-EMSGSIZE, ask(fd, KPOOL_IOC_SHUTDOWN, stop - 4, 0, 8 + stop - 4));
	EXPECT_EQ(-EMSGSIZE, ask(fd, KPOOL_IOC_SHUTDOWN, 4104, 0, 8 + 4104));
	ASSERT_EQ(sizeof(packet), send(fd, packet, sizeof(packet), 0));
	ASSERT_EQ(sizeof(packet), recv(fd, packet, sizeof(packet), 0));
	EXPECT_EQ(-E2BIG, (int)packet[1]);
	EXPECT_EQ(KPOOL_RUNNING, stats(pool).state);
	EXPECT_EQ(0, ask(fd, KPOOL_IOC_SHUTDOWN, stop + 8, 0, 8 + stop + 8));
	EXPECT_NE(KPOOL_RUNNING, stats(pool).state);
	close(fd);
}

TEST_F(socket, each_operator_is_answered_in_a_version_that_it_knows)
{
	struct kpool *pool = make_named(1, 2, 8);
	int fd = dial(pool);

	ASSERT_EQ(0, kpool_set_growth(pool, KPOOL_GROW_ADAPTIVE));
	for (int version = 0; version <= 2; version++) {
		struct {
			__s32 command, word;
			struct kpool_ioc_bind arg;
		} attach = { KPOOL_IOC_ATTACH, version, { .size = sizeof(attach.arg) } };
		struct {
			__s32 command, word;
			struct kpool_ioc_query arg;
		} query = { KPOOL_IOC_QUERY, version, { .size = sizeof(query.arg) } };

		ASSERT_EQ(sizeof(attach), send(fd, &attach, sizeof(attach), 0));
		ASSERT_EQ(sizeof(attach), recv(fd, &attach, sizeof(attach), 0));
		EXPECT_EQ(!!version, attach.word);
		ASSERT_EQ(sizeof(query), send(fd, &query, sizeof(query), 0));
		ASSERT_EQ(sizeof(query), recv(fd, &query, sizeof(query), 0));
		EXPECT_EQ(version ? KPOOL_GROW_ADAPTIVE : KPOOL_GROW_ON_BLOCK,
			  query.arg.settings.value[KPOOL_KEY_GROWTH]);
	}
	close(fd);
}

TEST_F(socket, no_number_of_handles_and_watchers_locks_an_operator_out)
{
	struct kpool *pool = make_named(1, 1, 0), *handles[MANY_HANDLES];
	int watchers[MAX_WATCHERS];
	struct kpool_event event;

	for (int i = 0; i < MAX_WATCHERS; i++) {
		watchers[i] = kpool_watch(kpool_name(pool));
		ASSERT_LE(0, watchers[i]);
	}
	EXPECT_EQ(-EUSERS, kpool_watch(kpool_name(pool)));
	for (int i = 0; i < MANY_HANDLES; i++)
		handles[i] = open_from_outside(pool);
	for (int i = 0; i < MANY_HANDLES; i++) {
		ASSERT_EQ(0, kpool_set_queue_capacity(handles[i], i + 1));
		kpool_destroy(handles[i]);
	}
	EXPECT_EQ(MANY_HANDLES, stats(pool).events);
	for (int i = 0; i < MAX_WATCHERS; i++) {
		EXPECT_TRUE(read_watched(watchers[i], &event));
		close(watchers[i]);
	}
}

/* The first deletion comes before the pools watch their files, and the second after. */
TEST_F(socket, a_deleted_socket_comes_back_and_so_does_one_whose_directory_does)
{
	struct kpool *pools[] = { make_named(1, 1, 8), make_named(1, 1, 8) };

	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < ARRAY_SIZE(pools); i++) {
			ASSERT_EQ(0, unlink(path_of(kpool_name(pools[i]))));
			AWAIT(is_listed(kpool_name(pools[i])));
			kpool_destroy(open_from_outside(pools[i]));
		}
	}

	kpool_destroy(disown(pools[1]));
	/* The pool may be quicker to make its socket than this is to remove the directory. */
	AWAIT((unlink(path_of(kpool_name(pools[0]))), !rmdir(directory)));
	linger();
	ASSERT_EQ(0, mkdir(directory, 0700));
	AWAIT(is_listed(kpool_name(pools[0])));
}

TEST_HARNESS_MAIN
