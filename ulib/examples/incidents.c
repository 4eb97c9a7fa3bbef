// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * incidents: the two ways in which pools usually fail, each cured while it lasts.
 *
 *	too-small	requests are rejected, though the machine is idle
 *	long-queue	requests wait for ever, though the maximum is far away
 *
 * "incidents --hold INCIDENT" leaves the cure to an operator. It prints the
 * pool's name and keeps the incident going until standard input ends.
 */
#include <err.h>
#include <errno.h>
#include <kpool.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define REQUESTS 16
#define RETRY_MS 100

struct incident {
	const char *name;
	unsigned int core_size, max_size, queue_capacity;
	unsigned int slow; /* this many of the first requests wait for the backend */
	void (*show)(void);
};

static struct kpool_task requests[REQUESTS];
static unsigned int accepted;
static atomic_uint served;
static sem_t backend, arrived, answered;
static struct kpool *pool;

static void await(sem_t *event, unsigned int times)
{
	while (times--)
		TEMP_FAILURE_RETRY(sem_wait(event));
}

static int quick_request(struct kpool_task *task)
{
	served++;
	return sem_post(&answered);
}

static int slow_request(struct kpool_task *task)
{
	sem_post(&arrived);
	await(&backend, 1);
	return quick_request(task);
}

/* Offers each request that has not been accepted yet. Returns how many are refused. */
static unsigned int offer(void)
{
	for (unsigned int left = REQUESTS - accepted; left; left--) {
		int ret = kpool_execute(pool, &requests[accepted]);

		if (!ret)
			accepted++;
		else if (ret != -EBUSY && ret != -ESHUTDOWN)
			errx(1, "cannot submit: %s", strerror(-ret));
	}
	return REQUESTS - accepted;
}

static void report(const char *when, unsigned int refused)
{
	struct kpool_stats stats;

	kpool_get_stats(pool, &stats);
	printf("  %-7s %u refused, %llu queued, %u served; %u of at most %u workers\n", when,
	       refused, stats.queued, served, stats.pool_size, stats.max_size);
}

static void apply(const char *call, int ret)
{
	if (ret)
		errx(1, "%s failed: %s", call, strerror(-ret));
	printf("  cure:   %s\n", call);
}

static void show_too_small(void)
{
	unsigned int refused = offer();

	puts("too-small: 16 requests wait for a backend, but the pool has room for 6");
	await(&arrived, 2);
	report("before:", refused);

	apply("kpool_resize(pool, 2, 16)", kpool_resize(pool, 2, 16));
	refused = offer();
	await(&arrived, accepted - 6);
	report("after:", refused);
}

static void show_long_queue(void)
{
	unsigned int refused = offer();

	puts("long-queue: 2 requests hang, and a queue that never fills never adds a worker");
	await(&arrived, 2);
	/* Time does not help. */
	kpool_wait_idle(pool, RETRY_MS * 1000000LL);
	report("before:", refused);

	apply("kpool_set_growth(pool, KPOOL_GROW_ON_BLOCK)",
	      kpool_set_growth(pool, KPOOL_GROW_ON_BLOCK));
	await(&answered, accepted - 2);
	report("after:", refused);
}

static const struct incident incidents[] = { { "too-small", 2, 2, 4, REQUESTS, show_too_small },
					     { "long-queue", 2, 16, KPOOL_UNBOUNDED, 2,
					       show_long_queue },
					     {} };

/* Refused clients try again, so the rejections go on until someone makes room. */
static void hold(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	char ignored[256];

	offer();
	await(&arrived, 2);
	puts(kpool_name(pool));
	fflush(stdout);
	while (poll(&input, 1, RETRY_MS) <= 0 || read(input.fd, ignored, sizeof(ignored)) > 0)
		offer();
}

static void play(const struct incident *incident, void (*scene)(void))
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool_error why;

	config.name = incident->name;
	config.core_size = incident->core_size;
	config.max_size = incident->max_size;
	config.queue_capacity = incident->queue_capacity;
	if (kpool_create_explained(&config, &pool, &why))
		errx(1, "%s", why.text);

	accepted = 0;
	served = 0;
	sem_init(&backend, 0, 0);
	sem_init(&arrived, 0, 0);
	sem_init(&answered, 0, 0);
	for (unsigned int i = 0; i < REQUESTS; i++) {
		requests[i].run = i < incident->slow ? slow_request : quick_request;
		requests[i].label = i < incident->slow ? "backend" : "quick";
	}

	scene();

	for (unsigned int i = 0; i < incident->slow; i++)
		sem_post(&backend);
	kpool_destroy(pool);
	printf("  end:    the backend answers; %u accepted, %u served\n", accepted, served);
}

int main(int argc, char **argv)
{
	const struct incident *incident;

	if (argc == 1) {
		for (incident = incidents; incident->name; incident++)
			play(incident, incident->show);
		return 0;
	}
	for (incident = incidents; incident->name; incident++) {
		if (argc == 3 && !strcmp(argv[1], "--hold") && !strcmp(argv[2], incident->name)) {
			play(incident, hold);
			return 0;
		}
	}
	errx(2, "usage: incidents [--hold too-small|long-queue]");
}
