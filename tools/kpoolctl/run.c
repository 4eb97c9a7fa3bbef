// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl run */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../../ulib/preload/overrides.h"
#include "kpoolctl.h"
#include "run/obstacle.h"

/* As a shell has them. */
#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND 127

#define LIBRARY "libkpool-preload.so"

static void set_variable(const char *name, const char *value)
{
	if (setenv(name, value, 1))
		must(NULL);
}

/* Returns the settings as the library reads them: separated by spaces, and with none inside. */
static char *read_settings(char **words, int count, const char *name)
{
	struct overrides given = { .values = KPOOL_CONFIG_INIT };
	struct kpool_error why;
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (int i = 0; i < count; i++) {
		int key = overrides_add(&given, words[i], &why);
		char value[32];

		if (key < 0)
			usage_error("cannot set %s: %s", words[i], why.text);
		kpool_config_format(&given.values, key, value, sizeof(value));
		fprintf(out, "%s%s=%s", i ? " " : "", kpool_key_name(key), value);
	}
	given.values.name = name;
	if (kpool_config_check(&given.values, &why))
		usage_error("%s", why.text);
	fclose(out);
	return must(text);
}

/* It is beside kpoolctl in a build directory, and in PREFIX/lib/kpool once installed. */
static char *find_library(void)
{
	static const char *const places[] = { LIBRARY, "../lib/kpool/" LIBRARY };
	char *dir = realpath("/proc/self/exe", NULL), *found = NULL;

	if (!dir) {
		say("cannot find " LIBRARY ": /proc/self/exe: %s", strerror(errno));
		return NULL;
	}

	*strrchr(dir, '/') = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(places) && !found; i++) {
		char *path = format("%s/%s", dir, places[i]);

		found = realpath(path, NULL);
		free(path);
	}
	if (!found)
		say("cannot find " LIBRARY " in %s or in %s/../lib/kpool", dir, dir);
	free(dir);
	return found;
}

/* It goes last, since some preloaded libraries, such as AddressSanitizer's, have to be first. */
static bool preload(void)
{
	const char *others = getenv("LD_PRELOAD");
	char *library = find_library(), *all;
	bool usable = library && !strpbrk(library, " :");

	if (usable) {
		all = others && *others ? format("%s:%s", others, library) : format("%s", library);
		set_variable("LD_PRELOAD", all);
		free(all);
	} else if (library) {
		say("cannot preload '%s': LD_PRELOAD allows no space or colon in a path", library);
	}
	free(library);
	return usable;
}

static bool prepare_environment(const char *program, const char *name, const char *settings)
{
	char *obstacle = find_obstacle(program);

	if (obstacle) {
		say("running '%s' unchanged, with no pool: %s", program, obstacle);
		free(obstacle);
		return true;
	}
	set_variable(NAME_VARIABLE, name);
	set_variable(SETTINGS_VARIABLE, settings);
	return preload();
}

static int count_before_dashes(int argc, char **argv)
{
	for (int i = 0; i < argc; i++)
		if (!strcmp(argv[i], "--"))
			return i;
	return argc;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "name", required_argument, NULL, 'n' },
		{ HELP_OPTION },
		{},
	};
	int ours = count_before_dashes(argc, argv), err;
	char default_name[KPOOL_NAME_MAX + 1], **command = argv + ours + 1, *settings;
	const char *name = default_name;
	bool ready;

	while (next_option(ours, argv, options) == 'n')
		name = optarg;
	if (ours + 1 >= argc)
		usage_error("the command is missing; it comes after '--'");
	name_after_program(command[0], default_name);
	settings = read_settings(argv + optind, ours - optind, name);
	ready = prepare_environment(command[0], name, settings);
	free(settings);
	if (!ready)
		return EXIT_FAILURE;

	/* The command takes this process's place, so its signals and exit status need no relay. */
	execvp(command[0], command);
	err = errno;
	say("cannot run '%s': %s", command[0], strerror(err));
	return err == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}

const struct command run_command = {
	.name = "run",
	.synopsis = "[--name NAME] [KEY=VALUE...] -- COMMAND...",
	.summary = "Run an unmodified libuv or GLib program on kpool's pools.",
	.help = "The pools of the program, and of those that it starts, can then be seen and\n"
		"retuned. The keys are core_size, max_size, keep_alive_ms, core_timeout, growth,\n"
		"fair, spin_ms and the alerts' thresholds. The others could lose the program's\n"
		"work, and are locked. A size that the program itself sets always holds.\n"
		"\n"
		"  --name NAME  what the pools' names begin with; by default the command's name\n"
		"\n"
		"Examples:\n"
		"  kpoolctl run -- node server.js\n"
		"  kpoolctl run --name web max_size=64 -- node server.js\n",
	.run = run,
};
