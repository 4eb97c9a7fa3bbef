// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The signal that makes an interrupted task's system call return. */
#include <signal.h>

#include "executor/settings/config.h"
#include "host.h"

static void do_nothing(int signal)
{
}

/* A handler of the program's own stays, if it can do the job. */
int claim_interrupt_signal(int signal, struct kpool_error *why)
{
	struct sigaction ours = { .sa_handler = do_nothing }, current;

	if (!signal)
		return 0;
	if (signal == SIGKILL || signal == SIGSTOP || sigaction(signal, NULL, &current))
		return explain(why, -EINVAL, "interrupt_signal %d cannot be caught", signal);

	if (current.sa_handler == SIG_DFL || current.sa_handler == SIG_IGN)
		return sigaction(signal, &ours, NULL);
	if (current.sa_flags & (SA_RESTART | SA_RESETHAND))
		return explain(why, -EBUSY,
			       "interrupt_signal %d has a handler with SA_RESTART or SA_RESETHAND",
			       signal);
	return 0;
}
