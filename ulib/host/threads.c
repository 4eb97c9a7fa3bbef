// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A pool's threads: its workers, and one service thread that lives from create
 * to termination and does whatever falls to no caller.
 */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "executor/settings/config.h"
#include "cpus.h"
#include "host.h"

/* The handshake with a pool's first service thread. */
struct service_start {
	struct host *host;
	const struct kpool_config *config;
	struct kpool_error *why;
	struct completion started;
	int err;
};

/* The program's signals go to its own threads. A fault cannot be sent elsewhere. */
static void block_signals(sigset_t *before)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	sigset_t blocked;
	size_t i;

	sigfillset(&blocked);
	for (i = 0; i < ARRAY_SIZE(faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_SETMASK, &blocked, before);
}

static void count_thread(struct host *host, int change)
{
	mutex_lock(&host->lock);
	host->nr_threads += change;
	mutex_unlock(&host->lock);
}

static int start_thread(struct host *host, void *(*routine)(void *), void *arg, size_t stack_size)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t mask;
	int err;

	pthread_attr_init(&attributes);
	if (stack_size)
		pthread_attr_setstacksize(&attributes, stack_size);
	block_signals(&mask);
	/* The count cannot reach 0 meanwhile: a pool with a SPAWN has its service thread. */
	count_thread(host, 1);
	err = pthread_create(&thread, &attributes, routine, arg);
	if (err)
		count_thread(host, -1);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	pthread_attr_destroy(&attributes);
	return -err;
}

/* Each thread joins the one that left before it, so joining the last joins them all. */
static void leave(struct host *host)
{
	bool must_join, must_free;
	pthread_t previous;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	if (pool_is_orphaned(host->pool))
		return;

	mutex_lock(&host->lock);
	must_join = host->has_leaver;
	previous = host->leaver;
	host->has_leaver = true;
	host->leaver = pthread_self();
	must_free = !--host->nr_threads && host->abandoned;
	if (!host->nr_threads)
		complete_all(&host->deserted);
	mutex_unlock(&host->lock);

	if (must_join)
		pthread_join(previous, NULL);
	if (must_free) {
		pthread_detach(pthread_self());
		host_free(host);
	}
}

/* The service thread stays until the pool has terminated, so this waits for that too. */
void host_join(struct host *host)
{
	int cancel_state;

	if (!READ_ONCE(host->service_tid))
		return;

	completion_wait(&host->deserted, KPOOL_FOREVER, false);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_join(host->leaver, NULL);
	pthread_setcancelstate(cancel_state, NULL);
}

/* The caller is inside a callback of the pool, so a thread is left to see the flag. */
void host_abandon(struct host *host)
{
	mutex_lock(&host->lock);
	host->abandoned = true;
	mutex_unlock(&host->lock);
}

static void name_thread(const struct kpool *pool, const char *prefix)
{
	const char *stem = pool->name[0] ? pool->name : "unnamed";
	char name[KPOOL_NAME_SIZE];

	/* The kernel keeps the first 15 characters. */
	snprintf(name, sizeof(name), "%s%.*s", prefix, (int)strcspn(stem, "@"), stem);
	prctl(PR_SET_NAME, name);
}

/*
 * A worker must not take after whichever submitter happened to start it. It
 * copies the service thread, which also follows a later taskset or renice.
 * Returns false if it has been left with a worse priority, which it may not undo.
 */
static bool take_after_service(struct host *host)
{
	pid_t service = READ_ONCE(host->service_tid);
	struct cpu_mask mask;
	struct sched_param priority;
	sigset_t interrupt;
	bool demoted;

	demoted = setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, service)) &&
		  errno == EACCES;
	if (!sched_getparam(service, &priority))
		sched_setscheduler(0, sched_getscheduler(service), &priority);
	if (!sched_getaffinity(service, sizeof(mask), mask.sets))
		sched_setaffinity(0, sizeof(mask), mask.sets);
	if (host->signal) {
		sigemptyset(&interrupt);
		sigaddset(&interrupt, host->signal);
		pthread_sigmask(SIG_UNBLOCK, &interrupt, NULL);
	}
	return !demoted;
}

static void leave_worker(struct host **host)
{
	thread_cease_working();
	leave(*host);
}

static void *worker_main(void *arg)
{
	struct spawn *spawn = arg;
	struct host *host __cleanup(leave_worker) = spawn->pool->host;

	thread_become_worker(host->signal);
	name_thread(host->pool, "kpool/");
	pool_work(spawn, !take_after_service(host));
	return NULL;
}

int host_start_thread(struct kpool *pool, struct spawn *spawn)
{
	return start_thread(pool->host, worker_main, spawn, pool->host->stack_size);
}

/* No worker here has idle timeout, so this is a stray interrupt. */
void host_worker_idle(struct kpool *pool, struct worker *worker)
{
	thread_clear_interrupt();
}

struct helper {
	struct host *host;
	const char *prefix;
	void (*run)(void *arg);
	void *arg;
	struct completion started;
};

static void *helper_main(void *arg)
{
	struct helper *given = arg;
	struct host *host = given->host;
	void (*run)(void *arg) = given->run;

	arg = given->arg;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	name_thread(host->pool, given->prefix);
	complete(&given->started);
	run(arg);
	leave(host);
	return NULL;
}

/* Starts a thread that runs none of the program's code, and is joined with the others. */
int host_start_helper(struct host *host, const char *prefix, void (*run)(void *arg), void *arg)
{
	struct helper helper = { .host = host, .prefix = prefix, .run = run, .arg = arg };
	int err;

	init_completion(&helper.started);
	err = start_thread(host, helper_main, &helper, 0);
	return err ? err : completion_wait(&helper.started, KPOOL_FOREVER, false);
}

struct service {
	struct host *host;
	bool finished;
};

static void *service_main(void *arg);

/* A callback that ends the service thread must not take the pool with it. */
static void leave_service(struct service *service)
{
	while (!service->finished && !pool_is_orphaned(service->host->pool) &&
	       start_thread(service->host, service_main, service->host, 0))
		kpool_sleep(10 * NSEC_PER_MSEC);
	leave(service->host);
}

static void *service_main(void *arg)
{
	struct service service __cleanup(leave_service) = { .host = arg };
	struct host *host = service.host;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	WRITE_ONCE(host->service_tid, gettid());
	while (!pool_is_orphaned(host->pool) && host->ops->serve(host))
		continue;
	service.finished = true;
	return NULL;
}

static int apply_placement(const struct kpool_config *config, struct kpool_error *why)
{
	if (config->cpus && sched_setaffinity(0, config->cpus_size, config->cpus))
		return explain(why, -errno, "the CPU set holds no CPU that this process may use");
	if (config->nice != KPOOL_INHERIT_NICE && setpriority(PRIO_PROCESS, 0, config->nice))
		return explain(why, -errno, "this process may not lower its nice value to %d",
			       config->nice);
	return 0;
}

static void *first_service_main(void *arg)
{
	struct service_start *start = arg;
	struct host *host = start->host;
	int err = apply_placement(start->config, start->why);

	name_thread(host->pool, "kpool-svc/");
	/* This thread's sleep is the pool's timer. */
	prctl(PR_SET_TIMERSLACK, 1);
	WRITE_ONCE(host->service_tid, gettid());
	start->err = err;
	complete(&start->started);
	if (!err)
		return service_main(host);

	leave(host);
	return NULL;
}

int host_start_service(struct host *host, const struct kpool_config *config,
		       struct kpool_error *why)
{
	struct service_start start = { .host = host, .config = config, .why = why };
	int err;

	if (config->stack_size && config->stack_size < (size_t)PTHREAD_STACK_MIN)
		return explain(why, -ERANGE, "stack_size %zu is below the least, %zu",
			       config->stack_size, (size_t)PTHREAD_STACK_MIN);

	host->stack_size = config->stack_size;
	host->signal = config->interrupt_signal;
	init_completion(&start.started);
	err = start_thread(host, first_service_main, &start, 0);
	if (err)
		return explain(why, err, "cannot start a thread: %s", strerror(-err));

	completion_wait(&start.started, KPOOL_FOREVER, false);
	if (start.err)
		host_join(host);
	return start.err;
}
