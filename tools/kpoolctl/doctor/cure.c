// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <string.h>
#include <sys/param.h>

#include "cure.h"

struct cure new_cure(const struct view *view)
{
	return (struct cure){ .view = view, .config = view->config };
}

bool propose_exactly(struct cure *cure, enum kpool_key key, int64_t value)
{
	struct kpool_config config = cure->config;

	if (!has_setting(&cure->view->info, key))
		return false;
	if (kpool_config_set(&config, key, value) ||
	    kpool_check_rules(&cure->view->info, &cure->view->config, &config, NULL)) {
		cure->hindered |= 1ULL << key;
		return false;
	}
	cure->config = config;
	return true;
}

bool propose(struct cure *cure, enum kpool_key key, int64_t value)
{
	const struct kpool_info *info = &cure->view->info;
	int64_t now = kpool_config_get(&cure->config, key), best = now;
	/* Whatever the rules, the creator's own value is open to all. */
	const int64_t second_best[] = { info->rules.least[key], info->rules.most[key],
					info->intended.value[key] };

	if (propose_exactly(cure, key, value))
		return value != now;
	for (size_t i = 0; i < ARRAY_SIZE(second_best); i++)
		if (second_best[i] > MIN(best, value) && second_best[i] < MAX(best, value) &&
		    propose_exactly(cure, key, second_best[i]))
			best = second_best[i];
	return best != now;
}

void propose_workers(struct cure *cure, unsigned int size, enum kpool_growth growth)
{
	const struct kpool_config *now = &cure->view->config;

	if (size > now->max_size)
		propose(cure, KPOOL_KEY_MAX_SIZE, size);
	size = MIN(size, cure->config.max_size);
	if (size <= now->core_size || now->growth == KPOOL_GROW_EAGER ||
	    now->growth == KPOOL_GROW_ADAPTIVE)
		return;

	if (growth != KPOOL_GROW_QUEUE_FULL && propose_exactly(cure, KPOOL_KEY_GROWTH, growth))
		return;
	if (propose(cure, KPOOL_KEY_CORE_SIZE, size) ||
	    propose_exactly(cure, KPOOL_KEY_GROWTH, KPOOL_GROW_EAGER))
		return;
	/* Alone, a higher maximum is of no use until the queue is full. */
	if (now->growth == KPOOL_GROW_QUEUE_FULL &&
	    cure->view->stats.queued + 1 < now->queue_capacity)
		cure->config = *now;
}

/* Returns the command that takes the pool from @from to @to, or NULL if it needs none. */
static char *set_command_for(const char *pool, const struct kpool_config *from,
			     const struct kpool_config *to)
{
	char arguments[KPOOL_NR_KEYS * 2 * VALUE_SIZE], *end = arguments;

	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		if (kpool_config_get(from, key) != kpool_config_get(to, key))
			end = stpcpy(end, words(" %s=%s", kpool_key_name(key),
						setting_words(to, key).text)
						  .text);
	return end == arguments ? NULL : command_for("set", pool, arguments);
}

static char *cure_command(const struct cure *cure)
{
	if (kpool_config_check(&cure->config, NULL))
		return NULL;
	return set_command_for(cure->view->name, &cure->view->config, &cure->config);
}

static char *undo_command(const struct cure *cure)
{
	return set_command_for(cure->view->name, &cure->config, &cure->view->config);
}

void prescribe(json_t *finding, const struct cure *cure, const char *advice)
{
	const struct kpool_rules *rules = &cure->view->info.rules;
	char *command = cure_command(cure);

	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++) {
		if (!(cure->hindered & 1ULL << key))
			continue;
		if (rules->locked & 1ULL << key)
			tell(finding, "Its creator has locked %s.", kpool_key_name(key));
		else
			tell(finding, "Its creator keeps %s within %s.", kpool_key_name(key),
			     rule_words(rules, key).text);
	}
	if (command)
		set_cure(finding, command, undo_command(cure));
	else
		mark_incurable(finding, advice);
}

void offer(json_t *finding, const struct cure *cure, const char *purpose)
{
	char *command = cure_command(cure);

	if (command)
		add_option(finding, purpose, command, undo_command(cure));
}
