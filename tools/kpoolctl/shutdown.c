// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl shutdown */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "pools.h"

static void say_refused(struct kpool *pool, int err)
{
	const char *name = kpool_name(pool);
	struct kpool_info info;

	if (err == -EPERM && !strchr(name, '@'))
		say("cannot shut down '%s': only the module that owns it may; unload that module",
		    name);
	else if (err == -EPERM && !kpool_get_info(pool, &info) && info.rules.no_stop)
		say("cannot shut down '%s': its creator forbids a stop from outside", name);
	else
		say("cannot shut down '%s': %s", name, explain_error(name, err));
}

static bool shut_down(struct kpool *pool, bool now)
{
	struct kpool_stats before, after;
	int ret = kpool_get_stats(pool, &before);

	if (!ret)
		ret = now ? kpool_shutdown_now(pool, NULL) : kpool_shutdown(pool);
	if (ret < 0) {
		say_refused(pool, ret);
		return false;
	}

	/* Its owner may have exited already. */
	ret = kpool_get_stats(pool, &after);
	if (ret && is_gone(kpool_name(pool), ret))
		after.state = KPOOL_TERMINATED;
	else if (ret)
		after.state = now ? KPOOL_STOP : KPOOL_SHUTDOWN;
	printf("%s: %s -> %s\n", kpool_name(pool), kpool_state_name(before.state),
	       kpool_state_name(after.state));
	return true;
}

static int shutdown(int argc, char **argv)
{
	static const struct option options[] = {
		{ "now", no_argument, NULL, 'n' },
		{ HELP_OPTION },
		{},
	};
	bool now = false, done;
	struct kpool *pool;

	while (next_option(argc, argv, options) == 'n')
		now = true;
	pool = open_only_pool(only_argument(argc, argv, "the pool's name"));
	if (!pool)
		return EXIT_FAILURE;

	done = shut_down(pool, now);
	kpool_destroy(pool);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command shutdown_command = {
	.name = "shutdown",
	.synopsis = "[--now] NAME",
	.summary = "Make a pool refuse new tasks and finish those that it has.",
	.help = "It does not wait for them. NAME may lack its @ID if only one pool has that name.\n"
		"\n"
		"  --now  also cancel the waiting tasks and interrupt the running ones\n"
		"\n"
		"Examples:\n"
		"  kpoolctl shutdown hash\n"
		"  kpoolctl shutdown --now ingest@12\n",
	.run = shutdown,
};
