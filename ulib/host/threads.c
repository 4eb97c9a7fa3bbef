// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Starting, naming and joining a pool's threads. starter.c says which thread starts which. */
#include <link.h>
#include <sys/prctl.h>

#include "host.h"

/* The C library takes thread-locals out of the stack. Past this share, they get extra room. */
#define TLS_SHARE 8

static size_t tls_size;

static int add_tls(struct dl_phdr_info *object, size_t size, void *data)
{
	unsigned int i;

	for (i = 0; i < object->dlpi_phnum; i++) {
		if (object->dlpi_phdr[i].p_type == PT_TLS)
			tls_size += object->dlpi_phdr[i].p_memsz + object->dlpi_phdr[i].p_align;
	}
	return 0;
}

static void measure_tls(void)
{
	dl_iterate_phdr(add_tls, NULL);
}

/* What to ask for, so that a thread can use about @wanted bytes. 0 means the default. */
size_t workable_stack(size_t wanted)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_attr_t defaults;

	pthread_once(&once, measure_tls);
	if (!wanted) {
		pthread_attr_init(&defaults);
		pthread_attr_getstacksize(&defaults, &wanted);
		pthread_attr_destroy(&defaults);
	}
	return tls_size > wanted / TLS_SHARE ? wanted + tls_size : wanted;
}

static void count_thread(struct host *host, int change)
{
	mutex_lock(&host->lock);
	host->nr_threads += change;
	mutex_unlock(&host->lock);
}

/* The new thread has the caller's context, and has to end with host_thread_leave(). */
int host_thread_create(struct host *host, void *(*routine)(void *), void *arg, size_t stack_size)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t mask;
	int err;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, stack_size);
	signals_block(host, &mask);
	/* The count cannot reach 0 meanwhile: a pool with a SPAWN has its service thread. */
	count_thread(host, 1);
	err = pthread_create(&thread, &attributes, routine, arg);
	if (err)
		count_thread(host, -1);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	pthread_attr_destroy(&attributes);
	return -err;
}

void host_thread_enter(struct host *host, const char *prefix)
{
	const char *stem = host->pool->name[0] ? host->pool->name : "unnamed";
	char name[KPOOL_NAME_SIZE];

	/* The kernel keeps the first 15 characters. */
	snprintf(name, sizeof(name), "%s%.*s", prefix, (int)strcspn(stem, "@"), stem);
	prctl(PR_SET_NAME, name);
	signals_enter_thread(host);
}

static bool try_join(void *thread)
{
	return !pthread_tryjoin_np(*(pthread_t *)thread, NULL);
}

static void join(pthread_t thread)
{
	if (!poll_briefly(try_join, &thread))
		pthread_join(thread, NULL);
}

/* Each thread joins the one that left before it, so joining the last joins them all. */
void host_thread_leave(struct host *host)
{
	bool must_join, must_free;
	pthread_t previous;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	if (pool_is_orphaned(host->pool))
		return;

	signals_leave_thread(host);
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
		join(previous);
	if (must_free) {
		pthread_detach(pthread_self());
		host_free(host);
	}
}

/* The service thread stays until the pool has terminated, so this waits for that too. */
void host_join(struct host *host)
{
	int cancel_state;

	if (!host->has_service)
		return;

	completion_wait(&host->deserted, KPOOL_FOREVER, false);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	join(host->leaver);
	pthread_setcancelstate(cancel_state, NULL);
}

/* The caller is inside a callback of the pool, so a thread is left to see the flag. */
void host_abandon(struct host *host)
{
	mutex_lock(&host->lock);
	host->abandoned = true;
	mutex_unlock(&host->lock);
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
	host_thread_enter(host, given->prefix);
	complete(&given->started);
	run(arg);
	host_thread_leave(host);
	return NULL;
}

/* Starts a thread that runs none of the program's code, and is joined with the others. */
int host_start_helper(struct host *host, const char *prefix, void (*run)(void *arg), void *arg)
{
	struct helper helper = { .host = host, .prefix = prefix, .run = run, .arg = arg };
	int err;

	init_completion(&helper.started);
	err = host_thread_create(host, helper_main, &helper, workable_stack(0));
	return err ? err : completion_wait(&helper.started, KPOOL_FOREVER, false);
}
