/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Waking a control thread when its socket's file is deleted or moved. */
#ifndef KPOOL_PUBLISH_LOOKOUT_H
#define KPOOL_PUBLISH_LOOKOUT_H

#include "port.h"

/* The owner sets the first three, and the rest starts zeroed. */
struct lookout {
	int epoll;
	u32 source; /* when epoll reports this, the owner calls lookouts_read() */
	int wakeup; /* an eventfd, written once alerted is set */
	bool alerted;

	/* Protected by the lock in lookout.c. */
	bool joined;
	int watch;
	struct list_head node;
};

bool lookout_watch(struct lookout *lookout, const char *path);
void lookout_stop(struct lookout *lookout);
void lookouts_read(void);

#endif
