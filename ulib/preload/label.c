// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Names work after the function that does it. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "image.h"
#include "preload.h"

#define ANONYMOUS "(anonymous namespace)::"

struct label {
	const void *function;
	char text[KPOOL_LABEL_SIZE];
};

/* A hash table without a lock. A slot is written once. */
static struct label *labels[KPOOL_MAX_LABELS];

/* A process that has C++ functions has the demangler too. The parameters are left out. */
static void copy_symbol(struct label *label, const char *symbol)
{
	char *(*demangle)(const char *symbol, char *buffer, size_t *size, int *status) = NULL;
	char *plain;

	if (!strncmp(symbol, "_Z", 2))
		demangle = dlsym(RTLD_DEFAULT, "__cxa_demangle");
	plain = demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
	if (plain)
		symbol = plain;
	if (!strncmp(symbol, ANONYMOUS, strlen(ANONYMOUS)))
		symbol += strlen(ANONYMOUS);
	snprintf(label->text, sizeof(label->text), "%.*s", (int)strcspn(symbol, "("), symbol);
	free(plain);
}

static bool starts_at(const elf_symbol *symbol, const char *name, const void *offset)
{
	return symbol->st_value == *(const uintptr_t *)offset && symbol->st_size && *name;
}

/* A static function has its name only in the file, and not even there once that is stripped. */
static void describe_unexported(struct label *label, const struct link_map *object)
{
	const char *file = basename(*object->l_name ? object->l_name : program_invocation_name);
	uintptr_t offset = (uintptr_t)label->function - object->l_addr;
	const char *symbol;
	struct image image;

	snprintf(label->text, sizeof(label->text), "%.*s+%#zx", (int)strcspn(file, ".-"), file,
		 (size_t)offset);
	if (image_open(&image, *object->l_name ? object->l_name : "/proc/self/exe"))
		return;
	symbol = image_find_symbol(&image, starts_at, &offset);
	if (symbol)
		copy_symbol(label, symbol);
	image_close(&image);
}

static struct label *label_new(const void *function)
{
	struct label *label = calloc(1, sizeof(*label));
	struct link_map *object;
	Dl_info info;

	if (!label)
		return NULL;

	label->function = function;
	if (!dladdr1(function, &info, (void **)&object, RTLD_DL_LINKMAP))
		snprintf(label->text, sizeof(label->text), "generated");
	else if (info.dli_sname)
		copy_symbol(label, info.dli_sname);
	else
		describe_unexported(label, object);
	return label;
}

/* Returns what the slot holds afterwards, which may be another thread's label. */
static struct label *fill(struct label **slot, const void *function)
{
	struct label *label = label_new(function), *other = NULL;

	/* Pairs with function_label(), and with another thread's fill(). */
	if (__atomic_compare_exchange_n(slot, &other, label, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return label;
	free(label);
	return other;
}

const char *function_label(const void *function)
{
	for (size_t i = 0; i < KPOOL_MAX_LABELS; i++) {
		struct label **slot = &labels[((uintptr_t)function / 16 + i) % KPOOL_MAX_LABELS];
		/* Pairs with fill(). */
		struct label *label = __atomic_load_n(slot, __ATOMIC_ACQUIRE);

		if (!label)
			label = fill(slot, function);
		if (label && label->function == function)
			return label->text;
	}
	return "(other)";
}
