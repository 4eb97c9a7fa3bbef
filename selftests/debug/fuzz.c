// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Random sequences of ioctls and ring commands from two threads, mostly well
 * formed and then bent. The oracles are the debug kernel's checks, and that a
 * killed round leaves nothing. $KPOOL_SEED is the first round's, and
 * $KPOOL_FUZZ_SECONDS makes it go on for that long.
 */
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "client.h"
#include "suite.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 86400

#define LEAST_ROUNDS 12
#define CALLS 250 /* of each thread in a round */
#define NR_CLIENTS 3

union argument {
	uint32_t words[sizeof(struct kpool_ioc_bind) / 4];
	struct kpool_ioc_bind bind;
	struct kpool_ioc_submit submit;
	struct kpool_ioc_batch batch;
	struct kpool_ioc_cancel cancel;
	struct kpool_ioc_duty duty;
	struct kpool_ioc_query query;
	struct kpool_ioc_reconfigure reconfigure;
	struct kpool_ioc_shutdown shutdown;
	struct kpool_ioc_wait wait;
	struct kpool_ioc_inspect inspect;
};

struct tally {
	atomic_long calls, accepted;
};

static struct tally *tally;
static struct client clients[NR_CLIENTS];
static int files[6];
static char scratch[KPOOL_INSPECT_MAX];
static _Thread_local unsigned int dice;

static unsigned int roll(unsigned int sides)
{
	return rand_r(&dice) % sides;
}

#define ONE_OF(...)                                        \
	({                                                 \
		const int64_t choices[] = { __VA_ARGS__ }; \
		choices[roll(ARRAY_SIZE(choices))];        \
	})

static int64_t some_time(void)
{
	return ONE_OF(0, 0, 1, MS, 30 * MS, HOUR, KPOOL_FOREVER);
}

static uint64_t some_address(void)
{
	return ONE_OF(ADDRESS(scratch), ADDRESS(scratch), ADDRESS(scratch), ADDRESS("constant"), 0,
		      -4096);
}

static void draw_settings(struct kpool_values *values)
{
	for (int count = roll(4); count; count--)
		set_value(values, roll(KPOOL_NR_KEYS), roll(3) ? roll(5) : some_time());
}

static void draw_task(struct kpool_ioc_submit *arg)
{
	*arg = (struct kpool_ioc_submit){ .size = sizeof(*arg), .tag = roll(8) };
	arg->op.opcode = 1 + roll(KPOOL_OP_WRITE);
	arg->op.arg = roll(2);
	arg->op.fd = files[roll(ARRAY_SIZE(files))];
	arg->op.fd_out = files[roll(ARRAY_SIZE(files))];
	arg->op.offset = ONE_OF(0, 0, 1, 5000, KPOOL_FOREVER);
	arg->op.offset_out = ONE_OF(0, 0, 1, 5000, KPOOL_FOREVER);
	arg->op.length = roll(2) ? some_time() : KPOOL_TO_END;
	arg->op.output = some_address();
	if (arg->op.opcode >= KPOOL_OP_READ) {
		arg->op.buffer = some_address();
		arg->op.length = ONE_OF(0, 1, 5000, sizeof(scratch));
	}
	arg->flags = roll(4) ? 0 : roll(128);
	arg->priority = roll(4) ? 0 : roll(3);
	arg->schedule = roll(4) ? 0 : roll(KPOOL_FIXED_DELAY + 1);
	arg->delay_ns = arg->schedule ? some_time() : 0;
	arg->period_ns = arg->schedule > KPOOL_AFTER_DELAY ? some_time() : 0;
	arg->queue_timeout_ns = roll(4) ? 0 : some_time();
	arg->run_timeout_ns = roll(4) ? 0 : some_time();
	arg->strand = roll(4) ? 0 : roll(3);
	arg->tenant = roll(4) ? 0 : roll(3);
	arg->deadline_ns = roll(4) ? 0 : ONE_OF(1, now() + MS, now() + HOUR, KPOOL_FOREVER);
	arg->wait_ns = arg->flags & KPOOL_SUBMIT_WAIT ? some_time() : 0;
	arg->label = roll(2) ? 0 : some_address();
}

static void draw_bind(struct kpool_ioc_bind *arg, unsigned int command, int which)
{
	*arg = pool_of(roll(3), 2 + roll(2), ONE_OF(0, 1, 4, KPOOL_UNBOUNDED));
	arg->flags = roll(8) & (which ? ~0U : ~KPOOL_BIND_MANAGED);
	set_value(&arg->settings, KPOOL_KEY_REJECT, roll(KPOOL_REJECT_BLOCK + 1));
	set_value(&arg->settings, KPOOL_KEY_GROWTH, roll(KPOOL_GROW_ON_BLOCK + 1));
	if (command != KPOOL_IOC_ATTACH)
		return;
	arg->flags &= KPOOL_BIND_MANAGED;
	arg->flags |= roll(4) ? 0 : KPOOL_BIND_WATCH;
	snprintf(arg->name, sizeof(arg->name), "%s", roll(2) ? clients[roll(2)].pool : "system");
}

#define DRAW(member, ...) \
	(arg->member = (typeof(arg->member)){ .size = sizeof(arg->member), __VA_ARGS__ })

/* Tags and ids are few, so that they often name something. */
static void draw(union argument *arg, unsigned int command, int which)
{
	static _Thread_local struct kpool_ioc_submit batch[3];
	struct kpool_duty duty = { .result = -(int)roll(2), .tag = roll(8), .id = roll(5) };

	switch (command) {
	case KPOOL_IOC_CREATE:
	case KPOOL_IOC_ATTACH:
		draw_bind(&arg->bind, command, which);
		break;
	case KPOOL_IOC_SUBMIT:
		draw_task(&arg->submit);
		break;
	case KPOOL_IOC_BATCH:
		for (int i = 0; i < ARRAY_SIZE(batch); i++)
			draw_task(&batch[i]);
		DRAW(batch, roll(ARRAY_SIZE(batch) + 1), ADDRESS(batch));
		break;
	case KPOOL_IOC_CANCEL:
		DRAW(cancel, ONE_OF(0, 1, 2, 3, 4, 8), roll(8));
		break;
	case KPOOL_IOC_QUERY:
		DRAW(query);
		break;
	case KPOOL_IOC_RECONFIGURE:
		DRAW(reconfigure);
		draw_settings(&arg->reconfigure.settings);
		break;
	case KPOOL_IOC_SHUTDOWN:
		DRAW(shutdown, ONE_OF(0, 1, 2, 3, 4, 8, 16));
		break;
	case KPOOL_IOC_WAIT:
		DRAW(wait, roll(4), roll(8), ONE_OF(0, 0, MS));
		break;
	case KPOOL_IOC_INSPECT:
		DRAW(inspect, roll(4), roll(4), some_address(), ONE_OF(0, 100, sizeof(scratch)));
		break;
	default:
		DRAW(duty, command == KPOOL_IOC_NEXT ? 0x9c & (roll(256) | roll(256)) : 0, duty);
	}
}

static void bend(union argument *arg)
{
	uint32_t *word = &arg->words[roll(arg->words[0] / 4)];

	*word = ONE_OF(0, 1, 2, 3, 4, 5, 0x7fffffff, 0x80000000, 0xffffffff, *word + 1,
		       *word ^ 1U << roll(32));
}

static int call(struct client *ring, int which, unsigned int command, union argument *arg)
{
	struct io_uring_cqe *cqe;

	if (roll(2) || (command != KPOOL_IOC_SUBMIT && roll(4)))
		return control(&clients[which], command, arg);

	ring->fd = clients[which].fd;
	prepare_command(ring, command, arg, 0)->flags = roll(8) ? 0 : IOSQE_ASYNC;
	io_uring_submit(&ring->ring);
	while (roll(4) && !io_uring_peek_cqe(&ring->ring, &cqe))
		io_uring_cqe_seen(&ring->ring, cqe);
	return -EINPROGRESS;
}

static unsigned int some_command(void)
{
	unsigned int command = KPOOL_IOC_CREATE + roll(KPOOL_IOC_INSPECT - KPOOL_IOC_CREATE + 2);

	/* A pool that is shut down early sees little else. */
	if (roll(2) || (command == KPOOL_IOC_SHUTDOWN && roll(4)))
		return ONE_OF(KPOOL_IOC_SUBMIT, KPOOL_IOC_SUBMIT, KPOOL_IOC_NEXT);
	return command;
}

static int fuzz(void *seed)
{
	struct client ring = {};
	sigset_t alarm;

	dice = (uintptr_t)seed;
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
	client_open(&ring, ONE_OF(0, 0, IORING_SETUP_SQPOLL, DEFERRING_RING));
	for (int i = 0; i < CALLS; i++) {
		unsigned int command = some_command();
		int which = roll(NR_CLIENTS);
		union argument arg;

		draw(&arg, command, which);
		if (!roll(5))
			bend(&arg);
		scratch[0] = 'a' + roll(8);
		tally->accepted += call(&ring, which, command, &arg) >= 0;
		tally->calls++;
		if (!roll(16) && events_within(&clients[which], 0))
			(void)!read(clients[which].fd, scratch, roll(sizeof(scratch)));
	}
	return 0;
}

static void wake_up(int signal)
{
}

/* Two clients start with a pool. An alarm ends calls that block. */
static void play_round(const void *seed)
{
	struct itimerval often = { { .tv_usec = 30000 }, { .tv_usec = 30000 } };
	struct actor *actors[2];
	sigset_t alarm;

	dice = *(const unsigned int *)seed;
	MUST(dup2(STDIN_FILENO, STDERR_FILENO));
	act_as(roll(4) ? ALICE : ROOT);
	for (int i = 0; i < NR_CLIENTS; i++) {
		struct kpool_ioc_bind arg;

		draw_bind(&arg, KPOOL_IOC_CREATE, i);
		if (i < 2)
			client_create(&clients[i], NO_RING, arg);
		else
			client_open(&clients[i], NO_RING);
		files[i] = memory_file("abc", 6000L * i);
	}
	files[3] = open("/proc/version", O_RDONLY);
	files[4] = clients[1].fd;
	files[5] = -1;

	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	pthread_sigmask(SIG_BLOCK, &alarm, NULL);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = wake_up }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	for (int i = 0; i < 2; i++)
		actors[i] = actor_start(fuzz, (void *)(uintptr_t)rand_r(&dice));
	for (int i = 0; i < 2; i++)
		actor_join(actors[i]);
}

/* A bent address can wreck the round's own memory, so how it ends says nothing. */
TEST(no_sequence_of_commands_hurts_the_kernel)
{
	int64_t until = now() + setting("KPOOL_FUZZ_SECONDS", 1) * SECOND;
	unsigned int first = setting("KPOOL_SEED", 1), seed;

	tally = mmap(NULL, sizeof(*tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	for (seed = first; seed < first + LEAST_ROUNDS || now() < until; seed++) {
		struct child child = child_start(play_round, &seed);
		struct pollfd line = { .fd = child.line, .events = POLLIN };

		poll(&line, 1, seed % 4 ? 5000 : 100 + seed % 500);
		kill(child.pid, SIGKILL);
		child_join(&child);
		close(child.line);
		await_kpool_unused();
		ASSERT_EQ(0, strtol(read_text("/proc/sys/kernel/tainted"), NULL, 10) & 0x2a0)
		TH_LOG("seed %u made the kernel complain", seed);
	}
	printf("# %u rounds, %ld calls, %ld of them accepted ioctls\n", seed - first, tally->calls,
	       tally->accepted);
	EXPECT_LT(tally->calls / 10, tally->accepted);
	reload_kpool("");
}

TEST_HARNESS_MAIN
