// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Each allocation, thread start and user copy of a call fails in turn, through
 * /proc/self/fail-nth. The call succeeds or says why not, and nothing is left behind.
 */
#include <kpool-ops.h>
#include <sys/syscall.h>

#include "client.h"
#include "suite.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 1800

#define INIT_ALLOCATIONS 200
#define COPIES_TO_FAIL "/sys/kernel/debug/fail_usercopy/times"

static int nth, fail_nth_fd, injected;
static bool hit;

/* Allocations that may sleep are spared by default, and each fault is logged. */
static void allow_faults(void)
{
	static const char *const knobs[] = {
		"failslab/ignore-gfp-wait",	   "failslab/verbose",
		"fail_page_alloc/ignore-gfp-wait", "fail_page_alloc/verbose",
		"fail_usercopy/verbose",
	};

	for (int i = 0; i < ARRAY_SIZE(knobs); i++)
		if (write_text(path_of("/sys/kernel/debug/%s", knobs[i]), "0"))
			die("this kernel has no %s", knobs[i]);
	fail_nth_fd = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	MUST(fail_nth_fd);
}

static void arm(void)
{
	char text[16];

	MUST(write(fail_nth_fd, text, snprintf(text, sizeof(text), "%d", nth)));
}

/* The count falls to 0 when the fault happens, which may be as late as in this read. */
static int disarm(int result)
{
	char text[16] = "";

	hit = pread(fail_nth_fd, text, sizeof(text) - 1, 0) > 0 && text[0] == '0';
	injected += hit;
	while (write(fail_nth_fd, "0", 1) < 0)
		continue;
	return result;
}

#define FAULTY(call) (arm(), disarm(call))
#define FOR_EACH_FAULT() for (nth = 1, hit = true; hit; nth++)

static bool is_fault(int err)
{
	return err == -ENOMEM || err == -EFAULT;
}

FIXTURE(faults)
{
	char nothing;
};

FIXTURE_SETUP(faults)
{
	allow_faults();
}

FIXTURE_TEARDOWN(faults)
{
	EXPECT_LT(0, injected);
	await_kpool_unused();
}

TEST_F(faults, open_and_create)
{
	struct kpool_rules rules = {};
	uint64_t cpus = 3;

	for (int i = 0; i < ARRAY_SIZE(rules.most); i++)
		rules.most[i] = KPOOL_FOREVER;
	act_as(ALICE);
	FOR_EACH_FAULT() {
		int fd = FAULTY(open("/dev/kpool", O_RDWR));

		ASSERT_TRUE(fd >= 0 || hit);
		close(fd);
	}
	FOR_EACH_FAULT() {
		struct kpool_ioc_bind arg = pool_of(1, 1, 1);
		struct client client;
		int err;

		arg.rules = ADDRESS(&rules);
		arg.cpus = ADDRESS(&cpus);
		arg.cpus_size = sizeof(cpus);
		client_open(&client, NO_RING);
		err = FAULTY(control(&client, KPOOL_IOC_CREATE, &arg));
		ASSERT_TRUE(!err || (hit && is_fault(err))) TH_LOG("fault %d gave %d", nth, err);
		if (!err)
			ASSERT_EQ(0, outcome(&client, nop_op(1)));
		client_close(&client);
	}
}

static int submit_one(struct client *client, struct kpool_ioc_submit *arg)
{
	if (client->ring_flags == NO_RING)
		return control(client, KPOOL_IOC_SUBMIT, arg);
	prepare_command(client, KPOOL_IOC_SUBMIT, arg, arg->tag);
	return io_uring_submit(&client->ring) == 1 ? 0 : -ENOMEM;
}

/* Each has a new pool, so the submit also starts a kthread and makes a label. */
TEST_F(faults, submit)
{
	int file = memory_file("abc", 3);

	for (int ring_flags = NO_RING; ring_flags <= 0; ring_flags++) {
		FOR_EACH_FAULT() {
			unsigned char digest[32] = {};
			struct kpool_ioc_submit arg = digest_op(1, file, digest);
			struct client client;
			int err;

			arg.label = ADDRESS("label");
			client_create(&client, ring_flags, pool_of(1, 1, 1));
			err = FAULTY(submit_one(&client, &arg));
			if (!err || query(&client).accepted)
				err = result_of(&client, 1);
			ASSERT_TRUE(err ? hit && is_fault(err) : digest[0] == 0xba)
			TH_LOG("fault %d gave %d", nth, err);
			ASSERT_EQ(0, await_pool(&client, KPOOL_WAIT_IDLE, LONG_WAIT));
			ASSERT_EQ(query(&client).accepted, query(&client).completed);
			client_close(&client);
		}
	}
}

/* Here it is a new kthread that fails. */
TEST_F(faults, operations)
{
	int from = memory_file("abc", 3), to = memory_file("", 0);
	struct kpool_ioc_submit operations[] = { digest_op(1, from, NULL),
						 copy_op(1, from, to, NULL) };

	for (int i = 0; i < ARRAY_SIZE(operations); i++) {
		FOR_EACH_FAULT() {
			struct client client;
			pid_t kthread;
			int err;

			client_create(&client, NO_RING, pool_of(1, 1, 1));
			ASSERT_EQ(0, outcome(&client, nop_op(1)));
			ASSERT_EQ(1, count_kthreads(client.pool, &kthread));
			close(fail_nth_fd);
			fail_nth_fd = open(path_of("/proc/%d/fail-nth", kthread), O_RDWR);
			err = FAULTY(outcome(&client, operations[i]));
			ASSERT_TRUE(!err || (hit && is_fault(err)));
			client_close(&client);
		}
	}
}

TEST_F(faults, the_calls_of_an_operator)
{
	static struct kpool_label label;
	struct kpool_ioc_query ask = { .size = sizeof(ask) };
	struct kpool_ioc_reconfigure change = { .size = sizeof(change) };
	struct kpool_ioc_inspect look = { sizeof(look), KPOOL_RECORD_LABEL, 0, ADDRESS(&label),
					  sizeof(label) };
	const struct {
		unsigned int command;
		void *arg;
	} calls[] = { { KPOOL_IOC_QUERY, &ask },
		      { KPOOL_IOC_RECONFIGURE, &change },
		      { KPOOL_IOC_INSPECT, &look } };
	struct client client;

	set_value(&change.settings, KPOOL_KEY_MAX_SIZE, 2);
	client_create(&client, NO_RING, pool_of(1, 1, 1));
	for (int i = 0; i < ARRAY_SIZE(calls); i++) {
		FOR_EACH_FAULT() {
			int ret = FAULTY(control(&client, calls[i].command, calls[i].arg));

			ASSERT_TRUE(ret >= 0 || (hit && is_fault(ret)));
		}
	}
	EXPECT_EQ(2, query(&client).max_size);
	client_close(&client);
}

enum follow_up {
	NOTHING,
	STOP,
	CANCEL_SYNC,
	NR_FOLLOW_UPS
};

/* Only the submit may fail: a cancel or a stop that did would leave the task with the pool. */
static int offer_and_follow_up(struct kpool *pool, struct probe *task, enum follow_up what)
{
	int err = what == NOTHING ? offer(pool, task) : kpool_schedule(pool, &task->task, HOUR);

	if (err || what == NOTHING)
		return err;
	if (what == STOP)
		return kpool_shutdown_now(pool, NULL) == 1 ? 0 : -EPROTO;
	return kpool_cancel_sync(pool, &task->task) || !task->dones ? -EPROTO : 0;
}

static void call_the_library(const void *arg)
{
	enum follow_up what = *(const enum follow_up *)arg;
	struct kpool_config config = sized(1, 1, 1);
	struct probe *task = probe();
	struct kpool *pool;
	int err;

	allow_faults();
	setenv("KPOOL_ENGINE", "kernel", 1);
	pools_setup();
	config.workers = KPOOL_WORKERS_KTHREAD;
	pool = create(&config);
	kpool_prep_nop(&task->task);
	err = FAULTY(offer_and_follow_up(pool, task, what));
	/* A process whose own stack faults is past helping, and only has to leave no trace. */
	if (!strcmp(read_text(COPIES_TO_FAIL), "1")) {
		if (err && err != -ENOMEM)
			die("fault %d gave %d", nth, err);
		terminate(pool);
		if (task->dones != !err || task->result != (err || !what ? 0 : -ECANCELED))
			die("fault %d gave %d, and %d dones", nth, err, task->dones);
	}
	_exit(!hit);
}

static bool has_ended_or_faulted(pid_t pid)
{
	siginfo_t info = {};

	MUST(waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT));
	return info.si_pid || strcmp(read_text(COPIES_TO_FAIL), "1") != 0;
}

TEST_F(faults, an_operation_through_the_library)
{
	for (enum follow_up what = NOTHING; what < NR_FOLLOW_UPS; what++) {
		FOR_EACH_FAULT() {
			struct child child;
			int status;

			write_text(COPIES_TO_FAIL, "1");
			child = child_start(call_the_library, &what);
			AWAIT(has_ended_or_faulted(child.pid));
			/* It may be waiting for the module to hear of what that copy held. */
			kill(child.pid, SIGKILL);
			status = child_join(&child);
			ASSERT_TRUE(WIFEXITED(status) || status == SIGKILL);
			hit = !WIFEXITED(status) || !WEXITSTATUS(status);
			injected += hit;
		}
	}
}

TEST_F(faults, the_api_for_modules)
{
	static const char name[] = "an_accepted_task_ends_and_a_refused_one_does_not";
	int fd;

	ASSERT_EQ(0, load_module("selftests/kmod/kpool_test.ko", ""));
	fd = open("/sys/module/kpool_test/parameters/case", O_WRONLY);
	FOR_EACH_FAULT() {
		int err = FAULTY(pwrite(fd, name, strlen(name), 0) < 0 ? -errno : 0);

		ASSERT_TRUE(!err || (hit && is_fault(err))) TH_LOG("fault %d gave %d", nth, err);
	}
	close(fd);
	ASSERT_EQ(0, unload_module("kpool_test"));
}

/* The last allocations of a load are those of the module's own init function. */
TEST_F(faults, loading)
{
	char left[16] = "";
	int module = open(path_of("%s/kmod/kpool.ko", getenv("KPOOL_MODULES")), O_RDONLY);
	int total, refusals = 0;

	/* Once beforehand, so that the file is in the page cache. */
	reload_kpool("");
	unload_kpool();
	nth = 1000000;
	arm();
	ASSERT_EQ(0, syscall(SYS_finit_module, module, "", 0));
	ASSERT_LT(0, pread(fail_nth_fd, left, sizeof(left) - 1, 0));
	disarm(0);
	total = nth - (int)strtol(left, NULL, 10);
	for (nth = total - INIT_ALLOCATIONS; nth < total; nth += setting("KPOOL_STRIDE", 5)) {
		if (!access("/sys/module/kpool", F_OK))
			unload_kpool();
		if (!FAULTY((int)syscall(SYS_finit_module, module, "", 0)))
			continue;
		refusals++;
		ASSERT_NE(0, access("/sys/class/kpool", F_OK));
		ASSERT_NE(0, access("/dev/kpool", F_OK));
	}
	EXPECT_LT(0, refusals);
	reload_kpool("");
}

TEST_HARNESS_MAIN
