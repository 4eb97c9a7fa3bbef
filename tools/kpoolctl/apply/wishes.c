// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* From the sections of a file to what they ask of one pool. */
#include <fnmatch.h>
#include <string.h>

#include "file.h"

bool same_value(const struct kpool_config *a, const struct kpool_config *b, enum kpool_key key)
{
	return kpool_config_get(a, key) == kpool_config_get(b, key);
}

void grant_wishes(const struct wishes *wishes, struct kpool_config *config)
{
	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		if (wishes->line[key])
			kpool_config_set(config, key, kpool_config_get(&wishes->values, key));
}

static bool section_matches(const struct section *section, const char *pool)
{
	return name_matches(pool, section->glob, FNM_CASEFOLD);
}

uint64_t wishes_for(const struct config_file *file, const char *pool, struct wishes *wishes)
{
	uint64_t fields = 0;

	*wishes = (struct wishes){ .values = KPOOL_CONFIG_INIT };
	for (size_t i = 0; i < file->count; i++) {
		const struct wishes *more = &file->sections[i].wishes;

		if (!section_matches(&file->sections[i], pool))
			continue;
		grant_wishes(more, &wishes->values);
		for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++) {
			wishes->line[key] = more->line[key] ?: wishes->line[key];
			fields |= (uint64_t) !!more->line[key] << key;
		}
	}
	return fields;
}

static bool is_idle(const struct section *section, const struct pool_names *pools)
{
	for (size_t i = 0; i < pools->count; i++)
		if (section_matches(section, pools->name[i]))
			return false;
	return true;
}

/* A misspelt name would otherwise look like a pool that needs no change. */
void note_odd_sections(const struct config_file *file, const struct pool_names *pools,
		       bool all_pools_are_up)
{
	for (size_t i = 0; i < file->count; i++) {
		const struct section *section = &file->sections[i];
		const char *glob = section->glob;
		bool idle = is_idle(section, pools);

		/* In other programs' INI files, these hold what every section inherits. */
		if (!strcmp(glob, "DEFAULT") ||
		    (idle && !fnmatch("@(default?(s)|global)", glob, FNM_EXTMATCH | FNM_CASEFOLD)))
			say_at(file, section->line,
			       "note: [%s] is only for a pool of that name; write [*] for every pool",
			       glob);
		else if (idle && all_pools_are_up)
			say("note: no pool matches [%s] now", glob);
	}
}

int line_to_blame(const struct wishes *wishes, const char *why)
{
	int first = 0, named = 0;

	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++) {
		int line = wishes->line[key];

		if (line && (!first || line < first))
			first = line;
		if (line > named && strstr(why, kpool_key_name(key)))
			named = line;
	}
	return named ?: first;
}
