/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A program's side of a published pool, with no library and no executor: it says what it likes. */
#ifndef SELFTESTS_REPORTER_H
#define SELFTESTS_REPORTER_H

#include <kpool.h>

struct reporter {
	int fd;
	char pool[KPOOL_NAME_SIZE];
	struct kpool_ioc_report report; /* the next to be sent; at first that of a pool(1, 4, 8) */
	struct kpool_ioc_fetch order; /* the last that was fetched, and its argument: */
	union {
		struct kpool_ioc_inspect inspect;
		struct kpool_ioc_reconfigure reconfigure;
		char bytes[4096];
	};
};

/* Fills in the report, and returns an argument that points at it. Nothing is locked. */
struct kpool_ioc_publish reporter_prepare(struct reporter *reporter);
/* These return 0 or a negative errno. */
int reporter_publish(struct reporter *reporter, void *arg);
int reporter_fetch(struct reporter *reporter, int64_t timeout_ns);
/* Answers the order that was fetched last, if there was one. */
int reporter_report(struct reporter *reporter, int result);

/* Prepares and publishes. */
void reporter_start(struct reporter *reporter);

/* Reads each of the pool's own files in sysfs, and returns how many there are. */
int read_every_file(const char *pool);

#endif
