// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finds the functions that this library hides, without loading anything. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "preload.h"

struct object {
	unsigned int to_skip;
	char path[PATH_MAX];
};

static int copy_path(struct dl_phdr_info *info, size_t size, void *data)
{
	struct object *object = data;

	if (object->to_skip--)
		return 0;
	snprintf(object->path, sizeof(object->path), "%s", info->dlpi_name);
	return 1;
}

static bool is_ours(const void *address)
{
	Dl_info theirs, ours;

	return dladdr(address, &theirs) && dladdr(is_ours, &ours) &&
	       theirs.dli_fbase == ours.dli_fbase;
}

/* An object that has the function stays open, so that the address stays valid. */
static void *find_in_object(const char *path, const char *name)
{
	void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
	void *function = handle ? dlsym(handle, name) : NULL;

	if (function && !is_ours(function))
		return function;
	if (handle)
		dlclose(handle);
	return NULL;
}

/* RTLD_NEXT does not see what a plugin has brought with it, such as a Python module's libuv. */
static void *find_in_plugins(const char *name)
{
	void *function = NULL;

	for (unsigned int i = 0; !function; i++) {
		struct object object = { .to_skip = i };

		/* dlopen() inside the walk would take the loader's locks in the wrong order. */
		if (!dl_iterate_phdr(copy_path, &object))
			break;
		function = find_in_object(object.path, name);
	}
	return function;
}

void *find_real_function(const char *name)
{
	void *function = dlsym(RTLD_NEXT, name);

	if (!function)
		function = find_in_plugins(name);
	if (!function) {
		fprintf(stderr, "kpool: no library in this process defines %s()\n", name);
		abort();
	}
	return function;
}
