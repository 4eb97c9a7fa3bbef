// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Whose context a worker has: that of the thread that created the pool, as it was then,
 * with the configuration's nice value, CPUs and signal mask. It has nothing of a submitter.
 *
 * A thread inherits more than can be listed or undone: scheduling class, I/O priority,
 * rounding mode, seccomp filters, namespaces, capabilities. So no submitter starts a
 * worker. It asks the starter, a thread that descends from the creator and has never run
 * the program's code. That is the service thread, until its first callback. A callback may
 * change its context, or wait for a submitter, so the job then goes to a thread of its own.
 */
#include <sys/prctl.h>

#include "host.h"

struct request {
	struct list_head node;
	struct spawn *spawn;
};

/* The host whose starter the calling thread is. */
static __thread struct host *starts_for;
static __thread bool slack_is_cut;

/* The service thread's sleep is the pool's timer, but what it starts gets the creator's slack. */
static void cut_timer_slack(bool cut)
{
	if (cut != slack_is_cut)
		prctl(PR_SET_TIMERSLACK, cut ? 1UL : 0UL);
	slack_is_cut = cut;
}

static void leave_worker(struct host **host)
{
	host_thread_leave(*host);
}

static void *worker_main(void *arg)
{
	struct spawn *spawn = arg;
	struct host *host __cleanup(leave_worker) = spawn->pool->host;

	host_thread_enter(host, "kpool/");
	thread_become_worker(host->signals.interrupt);
	signals_enter_worker(host);
	pool_work(spawn);
	return NULL;
}

static int start_worker(struct host *host, struct spawn *spawn)
{
	cut_timer_slack(false);
	return host_thread_create(host, worker_main, spawn, host->stack_size);
}

int host_start_thread(struct kpool *pool, struct spawn *spawn)
{
	struct request request = { .spawn = spawn };
	struct host *host = pool->host;
	struct wakeup wakeup = {};
	struct bell *bell;

	if (starts_for == host)
		return start_worker(host, spawn);

	mutex_lock(&host->lock);
	bell = host->starter.listener;
	if (bell) {
		list_add_tail(&request.node, &host->starter.requests);
		wakeup_prepare_bell(&wakeup, bell);
	}
	mutex_unlock(&host->lock);
	wakeup_send(&wakeup);
	return bell ? completion_wait(&spawn->started, KPOOL_FOREVER, false) : -EAGAIN;
}

/* No worker here has an idle timeout, so this is a stray interrupt. */
void host_worker_idle(struct kpool *pool, struct worker *worker)
{
	thread_clear_interrupt();
}

static struct spawn *next_request(struct host *host)
{
	struct spawn *spawn = NULL;

	mutex_lock(&host->lock);
	if (!list_empty(&host->starter.requests)) {
		struct request *request = list_first_entry(&host->starter.requests, struct request,
							   node);

		list_del(&request->node);
		spawn = request->spawn;
	}
	mutex_unlock(&host->lock);
	return spawn;
}

/* Returns whether there were any. */
static bool serve_requests(struct host *host)
{
	struct spawn *spawn;
	bool served = false;

	while (starts_for == host && (spawn = next_request(host))) {
		int err = start_worker(host, spawn);

		if (err) {
			spawn->err = err;
			complete(&spawn->started);
		}
		served = true;
	}
	return served;
}

static void set_listener(struct host *host, struct bell *bell)
{
	mutex_lock(&host->lock);
	host->starter.listener = bell;
	mutex_unlock(&host->lock);
}

static void run_starter(void *arg)
{
	struct host *host = arg;

	starts_for = host;
	set_listener(host, &host->starter.bell);
	for (;;) {
		bell_listen(&host->starter.bell);
		if (exec_state(pool_exec(host->pool)) == KPOOL_TERMINATED)
			return;
		serve_requests(host);
		bell_wait(&host->starter.bell, KPOOL_FOREVER);
	}
}

/* If even that thread cannot start, requests fail during the callback, and the pool retries. */
static void hand_over(struct host *host)
{
	if (host->starter.separate || exec_state(pool_exec(host->pool)) >= KPOOL_TIDYING)
		return;

	cut_timer_slack(false);
	host->starter.separate = !host_start_helper(host, "kpool-new/", run_starter, host);
	set_listener(host, host->starter.separate ? &host->starter.bell : NULL);
	if (host->starter.separate)
		starts_for = NULL;
	serve_requests(host);
}

void starter_init(struct host *host)
{
	INIT_LIST_HEAD(&host->starter.requests);
	host->starter.listener = &host->bell;
}

/* For the service thread, once the pool has terminated. */
void starter_stop(struct host *host)
{
	bell_ring(&host->starter.bell);
}

/* For the service thread of a local pool. Returns false if there was nothing to do. */
bool host_do_chore(struct host *host)
{
	unsigned int chores = exec_chores(pool_exec(host->pool));

	if (!host->starter.separate) {
		starts_for = host;
		set_listener(host, &host->bell);
		serve_requests(host);
	}
	if (!chores)
		return false;

	/* Whoever starts a worker waits for its worker_start hook. */
	if ((chores & KPOOL_DUTY_BIT(SPAWN)) && !host->pool->hooks.worker_start)
		chores = KPOOL_DUTY_BIT(SPAWN);
	else
		hand_over(host);
	pool_serve(host->pool, chores);
	return true;
}

/* Likewise, after bell_listen() on the host's bell. May return early. */
void host_sleep(struct host *host, s64 deadline)
{
	if (serve_requests(host) || exec_check_alarm(pool_exec(host->pool)))
		deadline = 0;
	if (deadline && deadline != KPOOL_FOREVER)
		cut_timer_slack(true);
	bell_wait(&host->bell, deadline);
}
