/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Pools and events as JSON. The output is ASCII, whatever the labels and the locale. */
#ifndef KPOOLCTL_JSON_H
#define KPOOLCTL_JSON_H

#include <jansson.h>

#include "survey.h"

/* These take over @value, and end the program if it is NULL or memory runs out. */
static inline void json_put(json_t *object, const char *key, json_t *value)
{
	must(json_object_set_new(object, key, value) ? NULL : object);
}

static inline void json_append(json_t *array, json_t *value)
{
	must(json_array_append_new(array, value) ? NULL : array);
}

/* NULL gives null. JSON cannot hold bytes that are not UTF-8, so those read as in the tables. */
json_t *text_json(const char *text);
json_t *event_json(const char *pool, const char *time, const struct kpool_event *event);

/* Prints {"pools": [...]}, without those that have gone. @details adds what only show tells. */
void print_pools_json(const struct view *views, size_t count, bool details);
/* These free @json. The first indents it, and the second prints one line. */
void print_json(json_t *json);
void print_json_line(json_t *json);

#endif
