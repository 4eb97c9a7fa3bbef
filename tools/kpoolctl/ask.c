// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A silent program costs two seconds. The threads wait out all such programs side by side. */
#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "ask.h"

#define MAX_ASKERS 32
#define FDS_PER_ASKER 8

struct round {
	const struct pool_names *names;
	int (*ask)(const char *name, size_t i, void *data);
	void *data;
	int *results;
	atomic_size_t next;
	atomic_int *silent; /* process ids, with room for one from each pool */
	atomic_size_t nr_silent;
};

struct asker {
	struct kpool_task task;
	struct round *round;
};

int pid_in_name(const char *name)
{
	const char *id = strchr(name, '@');

	return id && strchr(id, '-') ? (int)strtol(id + 1, NULL, 10) : 0;
}

static int ask_one(struct round *round, size_t index)
{
	const char *name = round->names->name[index];
	int pid = pid_in_name(name), result;

	for (size_t i = 0; pid && i < round->nr_silent; i++)
		if (round->silent[i] == pid)
			return -EHOSTDOWN;

	result = round->ask(name, index, round->data);
	if (result == -EHOSTDOWN)
		round->silent[round->nr_silent++] = pid;
	return result;
}

static int ask_the_rest(struct kpool_task *task)
{
	struct round *round = ((struct asker *)task)->round;
	size_t i;

	while ((i = round->next++) < round->names->count)
		round->results[i] = ask_one(round, i);
	return 0;
}

/* The calling thread asks too, so threads that fail to start cost only time. */
static void run_round(struct round *round, size_t nr_askers)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct asker askers[MAX_ASKERS];
	struct kpool *pool = NULL;

	for (size_t i = 0; i < MAX_ASKERS; i++)
		askers[i] = (struct asker){ .task.run = ask_the_rest, .round = round };

	config.engine = KPOOL_ENGINE_EMBEDDED;
	kpool_preset(&config, KPOOL_PRESET_CACHED, MAX_ASKERS);
	if (nr_askers > 1 && !kpool_create(&config, &pool))
		for (size_t i = 1; i < nr_askers; i++)
			kpool_execute(pool, &askers[i].task);
	ask_the_rest(&askers[0].task);
	if (pool)
		kpool_destroy(pool);
}

int *ask_pools(const struct pool_names *names, int (*ask)(const char *name, size_t i, void *data),
	       void *data)
{
	size_t room = MIN(sysconf(_SC_OPEN_MAX) / FDS_PER_ASKER, MAX_ASKERS);
	struct round round = {
		.names = names,
		.ask = ask,
		.data = data,
		.results = must(calloc(names->count + 1, sizeof(*round.results))),
		.silent = must(calloc(names->count + 1, sizeof(*round.silent))),
	};

	run_round(&round, MIN(names->count, room));
	free(round.silent);
	return round.results;
}
