// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The standard error: messages, and the status line below them. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#include "kpoolctl.h"

static int status_width; /* under stderr's lock; 0 while hidden */

static _Noreturn void out_of_memory(void)
{
	hide_status();
	fputs("kpoolctl: out of memory\n", stderr);
	_exit(EXIT_FAILURE);
}

void *must(void *allocated)
{
	if (!allocated)
		out_of_memory();
	return allocated;
}

char *vformat(const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	return text;
}

char *format(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = vformat(format, args);
	va_end(args);
	return text;
}

/* File names, arguments and labels must not be able to drive the terminal. */
char *printable(const char *text)
{
	size_t left = strlen(text);
	char *escaped = must(malloc(4 * left + 1)), *end = escaped;

	while (left) {
		mbstate_t state = {};
		wchar_t wide;
		size_t length = mbrtowc(&wide, text, left, &state);

		if (length <= left && iswprint(wide)) {
			end = mempcpy(end, text, length);
		} else {
			length = 1;
			end += sprintf(end, "\\x%02x", (unsigned char)*text);
		}
		text += length;
		left -= length;
	}
	*end = '\0';
	return escaped;
}

void say(const char *format, ...)
{
	char *text, *escaped;
	va_list args;

	va_start(args, format);
	text = vformat(format, args);
	va_end(args);
	escaped = printable(text);

	flockfile(stderr);
	hide_status();
	fprintf(stderr, "kpoolctl: %s\n", escaped);
	funlockfile(stderr);
	free(escaped);
	free(text);
}

/* Blanks and a carriage return work on every terminal, and let other writers overwrite us. */
static void overwrite_status(const char *text, int width)
{
	flockfile(stderr);
	if (width || status_width)
		fprintf(stderr, "\r%-*.*s\r", status_width, width, text);
	status_width = width;
	funlockfile(stderr);
}

void show_status(const char *text)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	int width = strlen(text);
	struct winsize window;

	/* A job in the background would write over the shell's prompt. */
	if (foreground > 0 && foreground != getpgrp())
		return;
	/* A line that wraps could not be overwritten. */
	if (!ioctl(STDERR_FILENO, TIOCGWINSZ, &window) && window.ws_col && width >= window.ws_col)
		width = window.ws_col - 1;
	overwrite_status(text, width);
}

void hide_status(void)
{
	overwrite_status("", 0);
}
