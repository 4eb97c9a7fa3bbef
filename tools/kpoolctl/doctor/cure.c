// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Cures that the pool will accept. */
#include <stdio.h>
#include <sys/param.h>

#include "doctor.h"

bool propose(struct cure *cure, enum kpool_key key, int64_t now, int64_t value)
{
	const struct kpool_rules *rules = &cure->view->info.rules;
	int64_t intended = cure->view->info.intended.value[key];
	int64_t allowed = MAX(MIN(value, rules->most[key]), rules->least[key]);

	if (value == now)
		return false;
	if (rules->locked & 1ULL << key)
		allowed = now;
	/* Whatever the rules, the creator's own value is open to all. */
	if (llabs(value - intended) < llabs(value - allowed) && intended <= value)
		allowed = intended;
	if (allowed != value)
		cure->hindered |= 1ULL << key;
	if (value > now ? allowed <= now : allowed >= now)
		return false;

	cure->fields |= 1ULL << key;
	cure->value[key] = allowed;
	return true;
}

void propose_workers(struct cure *cure, unsigned int size, enum kpool_growth growth)
{
	const struct kpool_config *config = &cure->view->config;
	unsigned int max = config->max_size;

	if (size > max && propose(cure, KPOOL_KEY_MAX_SIZE, max, size))
		max = cure->value[KPOOL_KEY_MAX_SIZE];
	size = MIN(size, max);
	if (size <= config->core_size || config->growth == KPOOL_GROW_EAGER)
		return;

	if (growth != KPOOL_GROW_QUEUE_FULL &&
	    (growth == config->growth || propose(cure, KPOOL_KEY_GROWTH, config->growth, growth)))
		return;
	if (!propose(cure, KPOOL_KEY_CORE_SIZE, config->core_size, size))
		propose(cure, KPOOL_KEY_GROWTH, config->growth, KPOOL_GROW_EAGER);
	/* A least value may have lifted the core size past the maximum. */
	if (cure->value[KPOOL_KEY_CORE_SIZE] > max)
		cure->fields &= ~KPOOL_FIELD(CORE_SIZE);
	/* Alone, a higher maximum is of no use until the queue is full. */
	if (cure->fields == KPOOL_FIELD(MAX_SIZE) && config->growth == KPOOL_GROW_QUEUE_FULL &&
	    cure->view->stats.queued + 1 < config->queue_capacity)
		cure->fields = 0;
}

void print_cure(const struct cure *cure)
{
	const struct view *view = cure->view;

	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++) {
		if (!(cure->hindered & 1ULL << key))
			continue;
		if (view->info.rules.locked & 1ULL << key)
			printf("  Its creator has locked %s.\n", kpool_key_name(key));
		else
			printf("  Its creator keeps %s within %s.\n", kpool_key_name(key),
			       rule_words(&view->info.rules, key).text);
	}
	if (!cure->fields) {
		puts("  No setting can cure this: the program has to change, or to be given less work.");
		return;
	}

	printf("  cure: kpoolctl set %s%s", view->name[0] == '-' ? "-- " : "", view->name);
	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		if (cure->fields & 1ULL << key)
			printf(" %s=%s", kpool_key_name(key),
			       value_words(key, cure->value[key]).text);
	putchar('\n');
}
