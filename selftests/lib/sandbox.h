/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Seccomp filters, for the calling thread and those that it starts. */
#ifndef SELFTESTS_SANDBOX_H
#define SELFTESTS_SANDBOX_H

#include <linux/seccomp.h>
#include <sys/syscall.h>

/* @action is a SECCOMP_RET_*. */
void filter_call(int number, unsigned int action);
void filter_ioctl(unsigned int command, unsigned int action);

#endif
