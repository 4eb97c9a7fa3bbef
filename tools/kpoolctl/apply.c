// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl apply */
#include "apply/retune.h"
#include "clock.h"

#define WRITER_POLL_NS (100 * NSEC_PER_MSEC)

static bool retune_all(const struct config_file *file, bool dry_run)
{
	struct pool_names pools;
	enum progress *progress;
	bool good;

	if (!match_pools("*", &pools))
		return false;
	progress = must(calloc(pools.count + 1, sizeof(*progress)));
	good = retune_pools(file, &pools, progress, dry_run);
	note_odd_sections(file, &pools, true);
	free(progress);
	free_pool_names(&pools);
	return good;
}

static bool await_source(const char *path, struct source *source)
{
	int64_t deadline = kpool_now() + (UNSEEN_WRITER_S + 1) * NSEC_PER_SEC;

	while (!read_source(path, source)) {
		if (kpool_now() > deadline) {
			say("'%s' is still being written: a program has it open; close it there",
			    path);
			return false;
		}
		sleep_ns(WRITER_POLL_NS);
	}
	return true;
}

static int apply_once(const char *path, bool dry_run)
{
	struct config_file file;
	struct source source;
	bool good;

	if (!await_source(path, &source))
		return EXIT_FAILURE;
	good = parse_config_file(path, &source, &file) && retune_all(&file, dry_run);
	free_source(&source);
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
	.synopsis = "[--dry-run | --watch] FILE|DIRECTORY",
	.summary = "Retune pools from an INI file, or a directory of them.",
	.help = "A section such as [ingest*] matches pools by name, and holds KEY = VALUE lines as\n"
		"for 'kpoolctl set'. Later sections override earlier ones. When a line is removed,\n"
		"its setting goes back to the creator's value. A file with a mistake changes nothing.\n"
		"\n"
		"  --dry-run   print what would change\n"
		"  --watch     go on: apply the file to each new pool, and again when it changes\n"
		"              or on SIGHUP\n"
		"\n"
		"Examples:\n"
		"  kpoolctl apply --dry-run /etc/kpool.conf\n"
		"  kpoolctl apply --watch /etc/kpool.conf\n",
	.run = apply,
};
