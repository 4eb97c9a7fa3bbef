// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl apply */
#include "apply/retune.h"

/* A misspelt name would otherwise look like a pool that needs no change. */
static void note_idle_sections(const struct config_file *file, const struct pool_names *pools)
{
	for (size_t i = 0; i < file->count; i++) {
		size_t pool = 0;

		while (pool < pools->count &&
		       !section_matches(&file->sections[i], pools->name[pool]))
			pool++;
		if (pool == pools->count)
			say("note: no pool matches [%s] now", file->sections[i].glob);
	}
}

static bool retune_all(const struct config_file *file, const struct pool_names *pools, bool dry_run)
{
	enum progress *progress = must(calloc(pools->count + 1, sizeof(*progress)));
	bool good = retune_pools(file, pools, progress,
				 RETUNE_STRICT | (dry_run ? RETUNE_DRY_RUN : 0));

	if (good)
		note_idle_sections(file, pools);
	for (size_t i = 0; i < pools->count; i++)
		good &= progress[i] == RETUNED;
	free(progress);
	return good;
}

static int apply_once(const char *path, bool dry_run)
{
	struct pool_names pools = {};
	struct config_file file;
	bool good;

	if (!read_config_file(path, &file))
		return EXIT_FAILURE;
	good = match_pools("*", &pools) && retune_all(&file, &pools, dry_run);
	free_pool_names(&pools);
	free_config_file(&file);
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int apply(int argc, char **argv)
{
	static const struct option options[] = {
		{ "dry-run", no_argument, NULL, 'n' },
		{ "watch", no_argument, NULL, 'w' },
		{ HELP_OPTION },
		{},
	};
	bool dry_run = false, watch = false;
	const char *path;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		dry_run |= option == 'n';
		watch |= option == 'w';
	}
	if (dry_run && watch)
		usage_error("--dry-run and --watch exclude each other");

	path = only_argument(argc, argv, "the file's name");
	return watch ? follow_file(path) : apply_once(path, dry_run);
}

const struct command apply_command = {
	.name = "apply",
	.synopsis = "[--dry-run | --watch] FILE",
	.summary = "Retune pools from an INI file.",
	.help = "A section such as [ingest*] matches pools by name, and holds KEY = VALUE lines as\n"
		"for 'kpoolctl set'. Later sections override earlier ones. A file with a mistake\n"
		"changes nothing.\n"
		"\n"
		"  --dry-run   print what would change\n"
		"  --watch     go on: apply the file again when it changes, and to each new pool\n"
		"\n"
		"Examples:\n"
		"  kpoolctl apply --dry-run /etc/kpool.conf\n"
		"  kpoolctl apply --watch /etc/kpool.conf\n",
	.run = apply,
};
