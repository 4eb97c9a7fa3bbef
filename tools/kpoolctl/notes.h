/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What one run of a command leaves for the next: JSON objects that last until a reboot. */
#ifndef KPOOLCTL_NOTES_H
#define KPOOLCTL_NOTES_H

#include "json.h"

struct notes {
	char *path;
	json_t *saved; /* what the file holds; an empty object if there is none */
};

/* Each user has their own notes on each @topic. */
void open_notes(const char *topic, struct notes *notes);
void close_notes(struct notes *notes);
/* Returns a new object with those saved members that are named after one of @pools. */
json_t *notes_on_pools(const struct notes *notes, const struct pool_names *pools);
/* Writes @json if it differs, and removes the file if it is empty. Returns 0 or -errno. */
int save_notes(struct notes *notes, const json_t *json);

#endif
