// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finds the command, and gives all of them the same options, help and exit. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"
#include "kpoolctl.h"

static const struct command *const commands[] = {
	&list_command,	&top_command,	    &show_command,     &doctor_command,
	&stack_command, &watch_command,	    &set_command,      &reset_command,
	&apply_command, &interrupt_command, &shutdown_command, &metrics_command,
	&serve_command, &run_command,	    &hash_command,     NULL,
};

static const struct command *current;

static _Noreturn void finish(int status)
{
	if (fflush(stdout) || ferror(stdout)) {
		say("cannot write to the standard output: %s", strerror(errno));
		status = EXIT_FAILURE;
	}
	exit(status);
}

static void print_overview(void)
{
	puts("usage: kpoolctl COMMAND [ARGUMENT...]\n"
	     "\n"
	     "Shows, diagnoses and retunes this machine's thread pools while they run.\n");
	for (size_t i = 0; commands[i]; i++)
		printf("  %-11s%s\n", commands[i]->name, commands[i]->summary);
	puts("\n"
	     "Examples:\n"
	     "  kpoolctl list\n"
	     "  kpoolctl doctor\n"
	     "  kpoolctl set ingest core_size=4 max_size=16\n"
	     "  kpoolctl set --help\n"
	     "  kpoolctl --version");
}

static _Noreturn void help(void)
{
	if (current)
		printf("usage: kpoolctl %s %s\n\n%s\n%s", current->name, current->synopsis,
		       current->summary, current->help);
	else
		print_overview();
	finish(EXIT_SUCCESS);
}

void usage_error(const char *format, ...)
{
	char mistake[512];
	va_list args;

	va_start(args, format);
	vsnprintf(mistake, sizeof(mistake), format, args);
	va_end(args);
	if (current)
		say("%s; see 'kpoolctl %s --help'", mistake, current->name);
	else
		say("%s; see 'kpoolctl --help'", mistake);
	exit(EXIT_USAGE);
}

int next_option(int argc, char **argv, const struct option *options)
{
	int before = optind;
	int option = getopt_long(argc, argv, ":h", options, NULL);

	if (option == 'h')
		help();
	if (option == ':')
		usage_error("option '%s' needs a value", argv[optind - 1]);
	if (option != '?')
		return option;
	/* Within a cluster such as -xy, optind has not passed the culprit yet. */
	if (optind > before && !strncmp(argv[optind - 1], "--", 2))
		usage_error("unknown option '%s'", argv[optind - 1]);
	usage_error("unknown option '-%c'", optopt);
}

void no_options(int argc, char **argv)
{
	static const struct option options[] = { { HELP_OPTION }, {} };

	next_option(argc, argv, options);
}

bool json_option(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ HELP_OPTION },
		{},
	};
	bool json = false;

	while (next_option(argc, argv, options) == 'j')
		json = true;
	return json;
}

const char *only_argument(int argc, char **argv, const char *what)
{
	if (optind == argc)
		usage_error("%s is missing", what);
	if (optind + 1 < argc)
		usage_error("unexpected argument '%s'", argv[optind + 1]);
	return argv[optind];
}

int64_t parse_time(const char *option, const char *text)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	if (kpool_config_parse(&config, kpool_key_name(KPOOL_KEY_KEEP_ALIVE), text, NULL) < 0 ||
	    config.keep_alive_ns < NSEC_PER_MSEC || config.keep_alive_ns == KPOOL_FOREVER)
		usage_error("%s needs a time of 1ms or more, such as 500ms or 2s, not '%s'", option,
			    text);
	return config.keep_alive_ns;
}

const char *optional_pattern(int argc, char **argv)
{
	return optind == argc ? "*" : only_argument(argc, argv, "the pattern");
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; commands[i]; i++)
		if (!strcmp(name, commands[i]->name))
			return commands[i];
	usage_error("unknown command '%s'", name);
}

/* Else a file would take a closed stream's number. Reads and writes still give EBADF. */
static void plug_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) < 0)
			exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	plug_closed_streams();
	setlocale(LC_CTYPE, "");

	if (argc < 2)
		usage_error("a command is missing");
	if (!strcmp(argv[1], "--version")) {
		printf("kpoolctl %s\n", kpool_version());
		finish(EXIT_SUCCESS);
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		if (argc > 2)
			current = find_command(argv[2]);
		help();
	}
	current = find_command(argv[1]);
	finish(current->run(argc - 1, argv + 1));
}
