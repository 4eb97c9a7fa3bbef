/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Files end in any order. Their results wait here to be printed in the order of the walk. */
#ifndef KPOOLCTL_HASH_RESULTS_H
#define KPOOLCTL_HASH_RESULTS_H

#include <limits.h>

#include "../kpoolctl.h"

struct result {
	struct result *next;
	int error;
	bool ready;
	uint8_t digest[KPOOL_OUTPUT_MAX]; /* a worker's until it is ready */
	uint64_t size; /* of the file, if anyone asked */
	char path[];
};

struct results {
	struct result *first, **last;
	size_t memory;
	size_t digest_size;
	bool to_terminal;

	uint64_t files, bytes, unreadable; /* printed so far */
	int write_error; /* after which nothing more is written */
	size_t buffered;
	char buffer[PIPE_BUF]; /* whole lines, which a pipe takes all or none of */
};

void results_init(struct results *results, enum kpool_digest algorithm);
struct result *results_add(struct results *results, const char *path);
bool results_full(const struct results *results);
/* Prints those that are ready and next in turn. */
void results_print(struct results *results);
void results_flush(struct results *results);
void results_free(struct results *results);

#endif
