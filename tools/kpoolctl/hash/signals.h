/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Puts off death by SIGINT, SIGTERM, SIGHUP or SIGPIPE until the output ends in a whole line. */
#ifndef KPOOLCTL_HASH_SIGNALS_H
#define KPOOLCTL_HASH_SIGNALS_H

#include <stdbool.h>

void catch_signals(void);
bool signal_caught(void);
/* Returns only if there was none. */
void die_of_caught_signal(void);

#endif
