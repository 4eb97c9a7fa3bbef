// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "results.h"
#include "signals.h"

/* How far the other workers can get ahead of one huge file: some 60,000 results. */
#define MEMORY_LIMIT (8 << 20)

/* sha256sum escapes these in a name, and then starts the line with a backslash. */
static const char special[] = "\\\n\r", escaped[] = "\\nr";

void results_init(struct results *results, enum kpool_digest algorithm)
{
	*results = (struct results){
		.last = &results->first,
		.digest_size = algorithm == KPOOL_SHA512 ? 64 : 32,
		.to_terminal = isatty(STDOUT_FILENO),
	};
}

static size_t size_for(const char *path)
{
	return sizeof(struct result) + strlen(path) + 1;
}

struct result *results_add(struct results *results, const char *path)
{
	size_t size = size_for(path);
	struct result *result = must(malloc(size));

	*result = (struct result){};
	memcpy(result->path, path, size - sizeof(*result));
	*results->last = result;
	results->last = &result->next;
	results->memory += size;
	return result;
}

bool results_full(const struct results *results)
{
	return results->memory >= MEMORY_LIMIT;
}

static void drop_first(struct results *results)
{
	struct result *result = results->first;

	results->first = result->next;
	if (!results->first)
		results->last = &results->first;
	results->memory -= size_for(result->path);
	free(result);
}

/* A signal ends the output between two calls, never within the lines of one. */
static int write_lines(const char *lines, size_t size)
{
	struct pollfd output = { .fd = STDOUT_FILENO, .events = POLLOUT };

	for (size_t done = 0; done < size;) {
		ssize_t n;

		if (!done && signal_caught())
			return -EINTR;
		n = write(STDOUT_FILENO, lines + done, size - done);
		if (n >= 0)
			done += n;
		else if (errno == EAGAIN)
			poll(&output, 1, -1);
		else if (errno != EINTR)
			return -errno;
	}
	return 0;
}

static void emit(struct results *results, const char *lines, size_t size)
{
	if (!size || results->write_error)
		return;
	if (results->to_terminal)
		hide_status();
	results->write_error = write_lines(lines, size);
}

void results_flush(struct results *results)
{
	emit(results, results->buffer, results->buffered);
	results->buffered = 0;
}

static size_t format_line(char *line, const struct result *result, size_t digest_size)
{
	static const char hex[] = "0123456789abcdef";
	const char *path = result->path;
	char *end = line;

	if (strpbrk(path, special))
		*end++ = '\\';
	for (size_t i = 0; i < digest_size; i++) {
		*end++ = hex[result->digest[i] >> 4];
		*end++ = hex[result->digest[i] & 15];
	}
	end = stpcpy(end, "  ");
	for (;;) {
		size_t plain = strcspn(path, special);

		end = mempcpy(end, path, plain);
		path += plain;
		if (!*path)
			break;
		*end++ = '\\';
		*end++ = escaped[strchr(special, *path++) - special];
	}
	*end++ = '\n';
	return end - line;
}

static void print_digest(struct results *results, const struct result *result)
{
	size_t longest = 2 * (results->digest_size + strlen(result->path)) + 4;
	char *line;

	if (longest > sizeof(results->buffer) - results->buffered)
		results_flush(results);
	if (longest <= sizeof(results->buffer)) {
		line = results->buffer + results->buffered;
		results->buffered += format_line(line, result, results->digest_size);
	} else {
		line = must(malloc(longest));
		emit(results, line, format_line(line, result, results->digest_size));
		free(line);
	}
	results->files++;
	results->bytes += result->size;
}

static void print_error(struct results *results, const struct result *result)
{
	results_flush(results);
	say("cannot read '%s': %s", result->path, strerror(-result->error));
	results->unreadable++;
}

void results_print(struct results *results)
{
	while (results->first && results->first->ready && !results->write_error) {
		if (results->first->error)
			print_error(results, results->first);
		else
			print_digest(results, results->first);
		drop_first(results);
	}
}

void results_free(struct results *results)
{
	while (results->first)
		drop_first(results);
}
