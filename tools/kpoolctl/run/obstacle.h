/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef KPOOLCTL_RUN_OBSTACLE_H
#define KPOOLCTL_RUN_OBSTACLE_H

/* Returns why a preloaded library cannot replace the pools of @command, to free(), or NULL. */
char *find_obstacle(const char *command);

#endif
