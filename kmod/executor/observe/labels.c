// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Statistics for each kind of task. */
#include "executor/core/internal.h"

static const char *const special_names[] = { [LABEL_NONE] = "(none)", [LABEL_OTHER] = "(other)" };

static struct kpool_label *label_new(const char *name, bool may_sleep)
{
	struct kpool_label *label = mem_zalloc(sizeof(*label), may_sleep);

	if (label)
		unobserved(memcpy(label->name, name, strnlen(name, sizeof(label->name) - 1)));
	return label;
}

void observer_free(struct observer *observer)
{
	unsigned int i;

	for (i = 0; observer && i < observer->nr_labels; i++)
		mem_free(observer->labels[i]);
	mem_free(observer);
}

struct observer *observer_new(void)
{
	struct observer *observer = mem_zalloc(sizeof(*observer), true);

	if (!observer)
		return NULL;

	observer->age_at = KPOOL_FOREVER;
	INIT_LIST_HEAD(&observer->tallies);
	while (observer->nr_labels < ARRAY_SIZE(special_names)) {
		struct kpool_label *label = label_new(special_names[observer->nr_labels], true);

		if (!label) {
			observer_free(observer);
			return NULL;
		}
		observer->labels[observer->nr_labels++] = label;
	}
	return observer;
}

/* Returns the slot that holds @name, or the free one where it belongs, and that slot's index. */
static u8 *find_slot(struct observer *observer, const char *name, unsigned int *index)
{
	unsigned int hash = 0;
	size_t i;

	for (i = 0; name[i] && i < KPOOL_LABEL_SIZE - 1; i++)
		hash = hash * 131 + (unsigned char)name[i];

	for (;; hash++) {
		u8 *slot = &observer->slots[hash % LABEL_SLOTS];

		/* Pairs with add_label(). */
		*index = smp_load_acquire(slot);
		if (!*index || !strncmp(observer->labels[*index]->name, name, KPOOL_LABEL_SIZE - 1))
			return slot;
	}
}

static unsigned int add_label(struct executor *ex, const char *name, bool may_sleep)
{
	struct kpool_label *label = label_new(name, may_sleep);
	struct observer *observer = ex->observer;
	unsigned int index;
	u8 *slot;

	spin_take(&ex->out.lock);
	slot = find_slot(observer, name, &index);
	if (!index && label && observer->nr_labels < KPOOL_MAX_LABELS) {
		index = observer->nr_labels;
		observer->labels[index] = label;
		label = NULL;
		WRITE_ONCE(observer->nr_labels, index + 1);
		/* Pairs with find_slot(). */
		smp_store_release(slot, index);
	}
	spin_drop(&ex->out.lock);
	mem_free(label);
	return index ? index : LABEL_OTHER;
}

/* Returns the index of the label @name, which is made if there is room. Needs neither lock. */
unsigned int exec_label(struct executor *ex, const char *name, bool may_sleep)
{
	unsigned int index;

	if (!ex->observer || !name[0])
		return LABEL_NONE;

	find_slot(ex->observer, name, &index);
	if (likely(index))
		return index;
	if (!strcmp(name, special_names[LABEL_NONE]))
		return LABEL_NONE;
	if (!strcmp(name, special_names[LABEL_OTHER]) ||
	    READ_ONCE(ex->observer->nr_labels) == KPOOL_MAX_LABELS)
		return LABEL_OTHER;
	return add_label(ex, name, may_sleep);
}

/* 8 buckets of 64 ns, then 8 for each power of two. */
static unsigned int histogram_bucket(u64 ns)
{
	unsigned int shift = 63 - 3 - __builtin_clzll(ns | 512);

	return min_t(u64, (shift - 6) * 8 + (ns >> shift), KPOOL_BUCKETS - 1);
}

static void histogram_add(struct kpool_histogram *histogram, s64 ns)
{
	/* The clock is read outside the locks, so an interval can come out negative. */
	ns = max_t(s64, ns, 0);
	histogram->sum_ns += ns;
	histogram->buckets[histogram_bucket(ns)]++;
}

void observer_count(struct executor *ex, const struct sample *sample)
{
	struct kpool_label *label = ex->observer->labels[sample->label];

	spin_assert_held(&ex->out.lock);
	label->count++;
	label->errors += sample->failed;
	histogram_add(&label->wait, sample->waited);
	histogram_add(&label->run, sample->ran);
	if (sample->split) {
		label->cpu_ns += max_t(s64, sample->ran, 0) - sample->blocked - sample->cpu_wait;
		label->blocked_ns += sample->blocked;
		label->cpu_wait_ns += sample->cpu_wait;
	}
}

static void tally_empty(struct executor *ex, struct tally *tally)
{
	while (tally->count)
		observer_count(ex, &tally->samples[--tally->count]);
}

/* For a tally that is empty or full, and is about to get a sample. */
void tally_make_room(struct executor *ex, struct tally *tally)
{
	if (!tally->count)
		list_add(&tally->node, &ex->observer->tallies);
	tally_empty(ex, tally);
}

void tally_flush(struct executor *ex, struct tally *tally)
{
	if (tally->count)
		list_del(&tally->node);
	tally_empty(ex, tally);
}

/* Costs only as much as has run since the last time, however many workers there are. */
void tallies_flush(struct executor *ex)
{
	struct list_head *tallies = &ex->observer->tallies;

	while (!list_empty(tallies))
		tally_flush(ex, list_first_entry(tallies, struct tally, node));
}

int64_t kpool_histogram_bound(unsigned int bucket)
{
	if (bucket >= KPOOL_BUCKETS - 1)
		return KPOOL_FOREVER;
	if (bucket < 8)
		return (bucket + 1) * 64LL;
	return (s64)(bucket % 8 + 9) << (bucket / 8 + 5);
}
PORT_EXPORT(kpool_histogram_bound);

int64_t kpool_histogram_quantile(const struct kpool_histogram *histogram, unsigned int per_million)
{
	u64 total = 0, seen = 0, rank, millions;
	unsigned int bucket;
	s64 from;

	for (bucket = 0; bucket < KPOOL_BUCKETS; bucket++)
		total += histogram->buckets[bucket];
	if (!total)
		return 0;

	/* Rounded up, and in two parts so that the product cannot overflow. */
	per_million = min(per_million, 1000000U);
	millions = div64_u64(total, 1000000);
	rank = millions * per_million +
	       div64_u64((total - millions * 1000000) * per_million + 999999, 1000000);
	for (bucket = 0; bucket < KPOOL_BUCKETS - 1; bucket++) {
		seen += histogram->buckets[bucket];
		if (seen && seen >= rank)
			break;
	}

	from = bucket ? kpool_histogram_bound(bucket - 1) : 0;
	return bucket == KPOOL_BUCKETS - 1 ? from : (from + kpool_histogram_bound(bucket)) / 2;
}
PORT_EXPORT(kpool_histogram_quantile);
