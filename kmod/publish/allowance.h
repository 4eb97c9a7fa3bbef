/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How long readers wait for one program, over all its pools and all their files. */
#ifndef KPOOL_PUBLISH_ALLOWANCE_H
#define KPOOL_PUBLISH_ALLOWANCE_H

#include <linux/pid.h>
#include <linux/wait.h>

struct allowances;

struct allowances *allowances_get(struct pid *process);
void allowances_put(struct allowances *allowances);
void allowances_wait(struct allowances *allowances, wait_queue_head_t *queue, const bool *answered);
void allowances_heard(struct allowances *allowances);

#endif
