// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Sleeping, interrupting and watching a thread. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "port.h"

__thread struct port_thread port_self;

static bool is_interrupted(bool interruptible)
{
	return interruptible && __atomic_load_n(&port_self.interrupted, __ATOMIC_SEQ_CST);
}

int thread_sleep(s64 deadline, bool interruptible)
{
	int err = bell_wait(&port_self.bell, is_interrupted(interruptible) ? 0 : deadline);

	return is_interrupted(interruptible) ? -EINTR : err;
}

void thread_interrupt(struct port_thread *thread)
{
	__atomic_store_n(&thread->interrupted, true, __ATOMIC_SEQ_CST);
	bell_ring(&thread->bell);
	if (thread->signal)
		tgkill(getpid(), thread->tid, thread->signal);
}

void thread_clear_interrupt(void)
{
	WRITE_ONCE(port_self.interrupted, false);
	/* Any system call takes a signal that is still on its way to the next task. */
	if (port_self.signal)
		syscall(SYS_gettid);
}

void thread_become_worker(int signal)
{
	port_self.tid = gettid();
	port_self.signal = signal;
	port_self.stat_fd = -1;
}

void thread_cease_working(void)
{
	if (port_self.stat_fd >= 0)
		syscall(SYS_close, port_self.stat_fd);
}

/*
 * Without procfs, or a descriptor to spare, every thread counts as runnable. The
 * caller holds a lock, so it must not be cancelled here.
 */
bool thread_runnable(struct port_thread *thread, bool often)
{
	int fd = thread->stat_fd, cancel_state;
	const char *name_end;
	char text[64];
	ssize_t length;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (fd < 0) {
		snprintf(text, sizeof(text), "/proc/self/task/%d/stat", thread->tid);
		fd = open(text, O_RDONLY | O_CLOEXEC);
	}
	length = pread(fd, text, sizeof(text) - 1, 0);
	if (often)
		thread->stat_fd = fd;
	else if (fd != thread->stat_fd)
		close(fd);
	pthread_setcancelstate(cancel_state, NULL);

	/* "TID (NAME) STATE ...", where only the name can hold a parenthesis. */
	text[max_t(ssize_t, length, 0)] = '\0';
	name_end = strrchr(text, ')');
	return !name_end || (name_end[2] != 'S' && name_end[2] != 'D');
}
