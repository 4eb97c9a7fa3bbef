// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reads every pool, and keeps of its fine histograms only what is exported. */
#include <errno.h>
#include <string.h>

#include "../ask.h"
#include "../survey.h"
#include "scrape.h"

/* "(none)" and "(other)", which every pool has whether it needs them or not. */
#define NR_BUILTIN_LABELS 2

static void coarsen(const struct kpool_histogram *fine, struct coarse_histogram *coarse)
{
	unsigned int bound = 0;

	coarse->sum_ns = fine->sum_ns;
	for (unsigned int bucket = 0; bucket < KPOOL_BUCKETS; bucket++) {
		coarse->count += fine->buckets[bucket];
		if (bound < NR_BOUNDS && bucket == BOUND_BUCKET(bound))
			coarse->below[bound++] = coarse->count;
	}
}

static void copy_label(const struct kpool_label *label, struct label_sample *copy)
{
	memcpy(copy->name, label->name, sizeof(copy->name) - 1);
	copy->errors = label->errors;
	coarsen(&label->wait, &copy->wait);
	coarsen(&label->run, &copy->run);
}

static int take_sample(const char *name, size_t index, void *samples)
{
	struct pool_sample *sample = (struct pool_sample *)samples + index;
	struct view view;
	int err = read_view(name, VIEW_LABELS, &view);

	sample->stats = view.stats;
	sample->info = view.info;
	sample->labels = must(calloc(view.nr_labels + 1, sizeof(*sample->labels)));
	for (size_t i = 0; i < view.nr_labels; i++)
		if (view.labels[i].count || i >= NR_BUILTIN_LABELS)
			copy_label(&view.labels[i], &sample->labels[sample->nr_labels++]);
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

bool take_scrape(struct scrape *scrape)
{
	int *errs;

	if (!match_pools("*", &scrape->names))
		return false;

	scrape->count = scrape->names.count;
	scrape->pools = must(calloc(scrape->count + 1, sizeof(*scrape->pools)));
	errs = ask_pools(&scrape->names, take_sample, scrape->pools);
	for (size_t i = 0; i < scrape->count; i++) {
		scrape->pools[i].name = scrape->names.name[i];
		scrape->pools[i].err = errs[i];
	}
	free(errs);
	drop_absent(scrape);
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
