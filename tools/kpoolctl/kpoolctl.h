/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What every command uses. A new command is one file, and a name here and in main.c. */
#ifndef KPOOLCTL_H
#define KPOOLCTL_H

#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>

#include <kpool.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
/* For qsort(): -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
#define __printf(string, first) __attribute((format(printf, string, first)))

#define EXIT_USAGE 2

struct command {
	const char *name;
	const char *synopsis;
	const char *summary;
	const char *help; /* details, options and examples */
	int (*run)(int argc, char **argv); /* returns the exit status */
};

extern const struct command hash_command, list_command, show_command, set_command, shutdown_command;
extern const struct command reset_command, watch_command, top_command, doctor_command;
extern const struct command apply_command, metrics_command, serve_command, run_command;
extern const struct command stack_command, interrupt_command;

/* Every command's options include this one. */
#define HELP_OPTION "help", no_argument, NULL, 'h'

/* As getopt_long(), but --help and mistakes end the program. */
int next_option(int argc, char **argv, const struct option *options);
/* Reads the options of a command that has only --help. */
void no_options(int argc, char **argv);
/* Reads the options of a command whose only one is --json. */
bool json_option(int argc, char **argv);
/* Reads the value of an option as a setting's time is read, or ends the program. */
int64_t parse_time(const char *option, const char *text);
/* Returns the one argument after the options, or ends the program. */
const char *only_argument(int argc, char **argv, const char *what);
/* The same, but none stands for "*". */
const char *optional_pattern(int argc, char **argv);
_Noreturn __printf(1, 2) void usage_error(const char *format, ...);

/* Returns a copy to free(), with \xNN for each byte that the locale cannot print. */
char *printable(const char *text);
/* A line on the standard error, from any thread. Control characters come out as escapes. */
__printf(1, 2) void say(const char *format, ...);
/* A last line on the terminal, which the next one replaces. say() hides it. */
void show_status(const char *text);
void hide_status(void);

/* Passes on what an allocator returned, or ends the program. */
void *must(void *allocated);
#define GROW(array, count) ((array) = must(reallocarray(array, count, sizeof(*(array)))))
/* As asprintf(), but returns the text. */
__printf(1, 2) char *format(const char *format, ...);
char *vformat(const char *format, va_list args);

#endif
