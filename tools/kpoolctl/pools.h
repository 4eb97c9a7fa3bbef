/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finding the pools of this machine. Functions that fail have said why, unless noted. */
#ifndef KPOOLCTL_POOLS_H
#define KPOOLCTL_POOLS_H

#include "kpoolctl.h"

struct pool_names {
	char **name; /* sorted, with IDs in numerical order */
	size_t count;
};

bool is_glob(const char *pattern);
/* Against the name without its @ID, unless @glob holds an @. @flags are fnmatch()'s. */
bool name_matches(const char *name, const char *glob, int flags);

/* @pattern: a full name, a name without its @ID that only one pool has, or a glob of either. */
bool find_pools(const char *pattern, struct pool_names *found);
/* As find_pools(), but a name may be that of several pools. */
bool find_namesakes(const char *pattern, struct pool_names *found);
bool find_only_pool(const char *pattern, struct pool_names *found);
/* As find_pools(), but any number of matches will do, even none. */
bool match_pools(const char *pattern, struct pool_names *found);
/* The same, among @all. */
struct pool_names select_pools(const struct pool_names *all, const char *pattern);
void free_pool_names(struct pool_names *names);

/* Whether @err, from kpool_open() or a call on its handle, means that the pool has ended. */
bool is_gone(const char *name, int err);
bool is_forbidden(int err);
/* A pool of an older library or module lacks the newer settings. */
bool has_setting(const struct kpool_info *info, enum kpool_key key);
/* Returns 0, or -EINVAL with @why if the pool lacks one of these @fields. It prints nothing. */
int check_fields(const struct kpool_info *info, uint64_t fields, struct kpool_error *why);
const char *explain_error(const char *name, int err);
/* Says why kpool_open() gave @err. */
void say_cannot_open(const char *name, int err);
/* Returns NULL on failure. The pattern must match one pool. */
struct kpool *open_only_pool(const char *pattern);

#endif
