// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "../kpoolctl.h"
#include "signals.h"

/* An operator can make a submit block, or hash a huge file on our own thread. */
#define GRACE_SECONDS 2

static atomic_int caught;

bool signal_caught(void)
{
	return caught;
}

/* A shell ends its script only if the child really died of SIGINT. */
void die_of_caught_signal(void)
{
	if (!caught)
		return;
	signal(caught, SIG_DFL);
	raise(caught);
}

static void handle(int number, void (*handler)(int number))
{
	/* Without SA_RESTART, so that a write to a stalled pipe returns. */
	struct sigaction action = { .sa_handler = handler };

	sigaction(number, &action, NULL);
}

static void on_alarm(int number)
{
	die_of_caught_signal();
}

static void on_signal(int number)
{
	int none = 0;

	if (!atomic_compare_exchange_strong(&caught, &none, number))
		return;
	handle(SIGALRM, on_alarm);
	alarm(GRACE_SECONDS);
}

void catch_signals(void)
{
	static const int fatal[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++) {
		struct sigaction old;

		/* What nohup or a shell has told us to ignore stays ignored. */
		if (!sigaction(fatal[i], NULL, &old) && old.sa_handler != SIG_IGN)
			handle(fatal[i], on_signal);
	}
}
