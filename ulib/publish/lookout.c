// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A user has only 128 inotify instances, so all the pools of a process share one. Each
 * control thread has it in its epoll set, and whichever is woken reads for them all.
 */
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/syscall.h>

#include "descriptor.h"
#include "lookout.h"

static struct mutex lock; /* protects the two below */
static struct list_head lookouts = { &lookouts, &lookouts };
static int inotify = -1;

static void take_lock(void)
{
	mutex_lock(&lock);
}

static void drop_lock(void)
{
	mutex_unlock(&lock);
}

static void close_if_unused(void)
{
	if (inotify < 0 || !list_empty(&lookouts))
		return;
	close_quietly(inotify);
	inotify = -1;
}

static void in_child(void)
{
	INIT_LIST_HEAD(&lookouts);
	close_if_unused();
	drop_lock();
}

static void install_handlers(void)
{
	pthread_atfork(take_lock, drop_lock, in_child);
}

static void alert(int watch)
{
	static const u64 one = 1;
	struct lookout *lookout;

	list_for_each_entry(lookout, &lookouts, node) {
		/* A watch of -1 says that the kernel has dropped events. */
		if (lookout->watch != watch && watch != -1)
			continue;
		WRITE_ONCE(lookout->alerted, true);
		syscall(SYS_write, lookout->wakeup, &one, sizeof(one));
	}
}

/* No event has a name, since no directory is watched. Not a cancellation point. */
static void read_events(void)
{
	struct inotify_event event = {};

	while (syscall(SYS_read, inotify, &event, sizeof(event)) == sizeof(event))
		alert(event.wd);
}

void lookouts_read(void)
{
	take_lock();
	read_events();
	drop_lock();
}

static bool join(struct lookout *lookout)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLEXCLUSIVE,
				     .data.u32 = lookout->source };

	if (inotify < 0)
		inotify = fd_above_stdio(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
	lookout->joined = !unobserved(epoll_ctl(lookout->epoll, EPOLL_CTL_ADD, inotify, &event));
	if (lookout->joined)
		list_add(&lookout->node, &lookouts);
	close_if_unused();
	return lookout->joined;
}

/* Watches the file that is at @path now, in place of any earlier one. False if it cannot. */
bool lookout_watch(struct lookout *lookout, const char *path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int watch = -1;

	pthread_once(&once, install_handlers);
	take_lock();
	/* A deletion shows as a change in the number of links. */
	if (lookout->joined || join(lookout))
		watch = inotify_add_watch(inotify, path, IN_ATTRIB | IN_MOVE_SELF | IN_DONT_FOLLOW);
	if (lookout->watch > 0 && lookout->watch != watch)
		inotify_rm_watch(inotify, lookout->watch);
	lookout->watch = watch;
	drop_lock();
	return watch > 0;
}

/* After the owner's thread has ended, and not in the child of a fork. */
void lookout_stop(struct lookout *lookout)
{
	if (!lookout->joined)
		return;

	take_lock();
	inotify_rm_watch(inotify, lookout->watch);
	list_del(&lookout->node);
	/* That thread may have been the one woken for these. */
	read_events();
	close_if_unused();
	drop_lock();
}
