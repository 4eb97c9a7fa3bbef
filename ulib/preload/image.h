/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A program's or a library's file, mapped for reading. libelf would do, but the
 * preloaded library would then bring it and zlib into every process.
 */
#ifndef PRELOAD_IMAGE_H
#define PRELOAD_IMAGE_H

#include <link.h>
#include <stdbool.h>

struct image {
	const char *data;
	size_t size;
};

typedef ElfW(Sym) elf_symbol;
typedef bool symbol_test(const elf_symbol *symbol, const char *name, const void *wanted);

/* Returns 0 or a negative errno. */
int image_open(struct image *image, const char *path);
void image_close(struct image *image);
/* Whether it is an ELF file of this program's word size. If not, the calls below find nothing. */
bool image_is_native(const struct image *image);
bool image_has_segment(const struct image *image, unsigned int type);
/* Returns the name of the first symbol, exported or not, that passes @test, or NULL. */
const char *image_find_symbol(const struct image *image, symbol_test *test, const void *wanted);

#endif
