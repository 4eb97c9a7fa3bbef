// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reads every pool, and keeps of its fine histograms only what is exported. */
#include <string.h>

#include "../ask.h"
#include "../survey.h"
#include "scrape.h"

/* "(none)" and "(other)", which every pool has whether it needs them or not. */
#define NR_BUILTIN_LABELS 2

struct questions {
	const char *per_label;
	struct pool_sample *samples;
};

/*
 * A quantile that Prometheus estimates lies between the two bounds around the true one. So bounds
 * that are at most a quarter apart keep it within 25%, and these are as far apart as that allows.
 */
unsigned int next_bound(unsigned int bucket)
{
	int64_t from = kpool_histogram_bound(bucket);

	do
		bucket++;
	while (kpool_histogram_bound(bucket + 1) <= from + from / 4);
	return bucket;
}

static void add_histogram(struct coarse_histogram *coarse, const struct kpool_histogram *fine)
{
	unsigned int bound = 0, edge = FIRST_BOUND;
	uint64_t count = 0;

	for (unsigned int bucket = 0; bucket < KPOOL_BUCKETS; bucket++) {
		count += fine->buckets[bucket];
		if (bound < NR_BOUNDS && bucket == edge) {
			coarse->below[bound++] += count;
			edge = next_bound(edge);
		}
	}
	coarse->count += count;
	coarse->sum_ns += fine->sum_ns;
}

static void add_runs(struct runs *runs, const struct kpool_label *label)
{
	runs->errors += label->errors;
	runs->cpu_ns += label->cpu_ns;
	runs->blocked_ns += label->blocked_ns;
	runs->cpu_wait_ns += label->cpu_wait_ns;
	add_histogram(&runs->wait, &label->wait);
	add_histogram(&runs->run, &label->run);
}

static int take_sample(const char *name, size_t index, void *data)
{
	const struct questions *questions = data;
	struct pool_sample *sample = &questions->samples[index];
	struct view view;
	int err = read_view(name, VIEW_LABELS, &view);

	sample->stats = view.stats;
	sample->info = view.info;
	sample->per_label = questions->per_label && name_matches(name, questions->per_label, 0);
	sample->labels = must(calloc(view.nr_labels + 1, sizeof(*sample->labels)));
	for (size_t i = 0; i < view.nr_labels; i++) {
		struct runs *runs = &sample->labels[sample->nr_labels];

		if (!view.labels[i].count && i < NR_BUILTIN_LABELS)
			continue;
		memcpy(runs->label, view.labels[i].name, sizeof(runs->label) - 1);
		add_runs(runs, &view.labels[i]);
		add_runs(&sample->total, &view.labels[i]);
		sample->nr_labels++;
	}
	free_view(&view);
	return err;
}

/* Neither a pool that has just ended nor one that we may not read is down. */
static void drop_absent(struct scrape *scrape)
{
	size_t kept = 0;

	for (size_t i = 0; i < scrape->count; i++) {
		struct pool_sample *sample = &scrape->pools[i];

		if (is_forbidden(sample->err) || is_gone(sample->name, sample->err))
			free(sample->labels);
		else
			scrape->pools[kept++] = *sample;
	}
	scrape->count = kept;
}

static int compare_samples(const void *a, const void *b)
{
	const struct pool_sample *one = a, *other = b;

	return !other->err - !one->err ?: strverscmp(one->name, other->name);
}

static void put_answers_first(struct scrape *scrape)
{
	qsort(scrape->pools, scrape->count, sizeof(*scrape->pools), compare_samples);
	scrape->down = scrape->pools;
	while (scrape->down < scrape->pools + scrape->count && !scrape->down->err)
		scrape->down++;
}

bool take_scrape(const struct selection *selection, struct scrape *scrape)
{
	struct pool_names all;
	int *errs;

	if (!match_pools("*", &all))
		return false;

	scrape->names = select_pools(&all, selection->pools);
	scrape->count = scrape->names.count;
	scrape->pools = must(calloc(scrape->count + 1, sizeof(*scrape->pools)));
	errs = ask_pools(&scrape->names, take_sample,
			 &(struct questions){ selection->per_label, scrape->pools });
	for (size_t i = 0; i < scrape->count; i++) {
		scrape->pools[i].name = scrape->names.name[i];
		scrape->pools[i].err = errs[i];
	}
	free(errs);
	drop_absent(scrape);
	assign_slots(scrape->pools, scrape->count, &all);
	free_pool_names(&all);
	put_answers_first(scrape);
	return true;
}

void free_scrape(struct scrape *scrape)
{
	for (size_t i = 0; i < scrape->count; i++)
		free(scrape->pools[i].labels);
	free(scrape->pools);
	free_pool_names(&scrape->names);
}
