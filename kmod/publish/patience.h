/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How long readers wait for one program, over all its pools and all their files. */
#ifndef KPOOL_PUBLISH_PATIENCE_H
#define KPOOL_PUBLISH_PATIENCE_H

#include <linux/pid.h>
#include <linux/wait.h>

struct patience;

struct patience *patience_get(struct pid *process);
void patience_put(struct patience *patience);
void patience_wait(struct patience *patience, wait_queue_head_t *queue, const bool *answered);
void patience_heard(struct patience *patience);

#endif
