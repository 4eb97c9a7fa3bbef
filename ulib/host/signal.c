// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The signal masks of a pool's threads, and the handler of the signal that makes an
 * interrupted task's system call return.
 */
#include "executor/settings/config.h"
#include "host.h"

/* Protected by the registry's lock. */
static struct claim {
	unsigned int pools;
	sighandler_t before; /* SIG_DFL or SIG_IGN, if the handler is ours */
} claims[NSIG];

/* On a pool's thread: the mask of the program's thread that the pool descends from. */
static __thread const sigset_t *program_mask;

static void do_nothing(int signal)
{
}

/*
 * Two plugins may each link a copy of the library, and have to recognise each other's handler.
 * SA_NODEFER with the signal in the mask changes nothing, so it serves as the mark.
 */
static void mark(struct sigaction *action, int signal)
{
	action->sa_flags = SA_NODEFER;
	sigaddset(&action->sa_mask, signal);
}

static bool is_marked(const struct sigaction *action, int signal)
{
	return (action->sa_flags & (SA_NODEFER | SA_SIGINFO)) == SA_NODEFER &&
	       sigismember(&action->sa_mask, signal);
}

/* A handler of the program's own stays, if it can do the job. */
static int install_handler(int signal, struct kpool_error *why)
{
	struct sigaction ours = { .sa_handler = do_nothing }, current;

	if (signal == SIGKILL || signal == SIGSTOP || sigaction(signal, NULL, &current))
		return explain(why, -EINVAL, "interrupt_signal %d cannot be caught", signal);

	if (current.sa_handler == SIG_DFL || current.sa_handler == SIG_IGN) {
		claims[signal].before = current.sa_handler;
		mark(&ours, signal);
		return sigaction(signal, &ours, NULL);
	}
	if (current.sa_flags & (SA_RESTART | SA_RESETHAND))
		return explain(why, -EBUSY,
			       "interrupt_signal %d has a handler with SA_RESTART or SA_RESETHAND",
			       signal);
	if (current.sa_handler == do_nothing || !is_marked(&current, signal))
		return 0;

	/* Neither copy knows when the other is done, so they share code that is never unloaded. */
	ours.sa_handler = (sighandler_t)(void (*)(void))abs;
	return sigaction(signal, &ours, NULL);
}

static int claim_signal(struct host *host, int signal, struct kpool_error *why)
{
	int err;

	registry_lock();
	err = install_handler(signal, why);
	if (!err) {
		claims[signal].pools++;
		host->signals.interrupt = signal;
	}
	registry_unlock();
	return err;
}

/* Needs the registry's lock. No thread of the pool can take the signal any more. */
void signals_release(struct host *host)
{
	int signal = host->signals.interrupt;
	struct sigaction current;

	if (!signal || --claims[signal].pools)
		return;
	if (!sigaction(signal, NULL, &current) && current.sa_handler == do_nothing)
		sigaction(signal, &(struct sigaction){ .sa_handler = claims[signal].before }, NULL);
}

/*
 * The program's signals go to its own threads. But a fault cannot be sent elsewhere,
 * and a profiler's tick is meant for the thread that used the CPU.
 */
static void default_mask(sigset_t *mask, const sigset_t *creators)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	static const int ticks[] = { SIGPROF, SIGVTALRM };
	size_t i;

	sigfillset(mask);
	for (i = 0; i < ARRAY_SIZE(faults); i++)
		sigdelset(mask, faults[i]);
	for (i = 0; i < ARRAY_SIZE(ticks); i++) {
		if (!sigismember(creators, ticks[i]))
			sigdelset(mask, ticks[i]);
	}
}

/* On the creator's thread. */
int signals_init(struct host *host, const struct kpool_config *config, struct kpool_error *why)
{
	struct signals *signals = &host->signals;
	int err;

	if (program_mask)
		signals->creators = *program_mask;
	else
		pthread_sigmask(SIG_BLOCK, NULL, &signals->creators);
	default_mask(&signals->helpers, &signals->creators);
	signals->workers = *(const sigset_t *)(config->signal_mask ?: &signals->helpers);
	if (!config->interrupt_signal)
		return 0;

	err = claim_signal(host, config->interrupt_signal, why);
	if (!err)
		sigdelset(&signals->workers, signals->interrupt);
	return err;
}

/* Gives the caller the mask that a new thread has to be born with. */
void signals_block(struct host *host, sigset_t *before)
{
	pthread_sigmask(SIG_SETMASK, &host->signals.helpers, before);
}

void signals_enter_thread(struct host *host)
{
	program_mask = &host->signals.creators;
}

void signals_enter_worker(struct host *host)
{
	pthread_sigmask(SIG_SETMASK, &host->signals.workers, NULL);
}

/* The thread may outlive the pool, and with it the handler. */
void signals_leave_thread(struct host *host)
{
	if (host->signals.interrupt) {
		sigset_t interrupt;

		sigemptyset(&interrupt);
		sigaddset(&interrupt, host->signals.interrupt);
		pthread_sigmask(SIG_BLOCK, &interrupt, NULL);
	}
	program_mask = NULL;
}

/* A mask survives exec, and would leave the new program deaf to SIGTERM. */
void signals_in_child(void)
{
	if (program_mask)
		pthread_sigmask(SIG_SETMASK, program_mask, NULL);
	program_mask = NULL;
}
