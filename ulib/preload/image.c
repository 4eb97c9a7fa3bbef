// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The file may be damaged, so every offset in it is checked. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "image.h"

#define NATIVE_CLASS (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32)

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Phdr) elf_segment;
typedef ElfW(Shdr) elf_section;

int image_open(struct image *image, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), err;
	struct stat status;

	if (fd < 0)
		return -errno;

	image->size = fstat(fd, &status) ? 0 : status.st_size;
	image->data = mmap(NULL, image->size, PROT_READ, MAP_PRIVATE, fd, 0);
	err = image->data == MAP_FAILED ? -errno : 0;
	close(fd);
	return err;
}

void image_close(struct image *image)
{
	munmap((void *)image->data, image->size);
}

/* Returns an array in the file, or NULL if it is misaligned or does not fit. */
static const void *array_at(const struct image *image, size_t offset, size_t count, size_t size)
{
	if (offset > image->size || count > (image->size - offset) / size)
		return NULL;
	return size == 1 || offset % sizeof(long) == 0 ? image->data + offset : NULL;
}

static const elf_header *header_of(const struct image *image)
{
	const elf_header *header = array_at(image, 0, 1, sizeof(*header));

	if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
		return NULL;
	return header->e_ident[EI_CLASS] == NATIVE_CLASS ? header : NULL;
}

bool image_is_native(const struct image *image)
{
	return header_of(image);
}

bool image_has_segment(const struct image *image, unsigned int type)
{
	const elf_header *header = header_of(image);
	const elf_segment *segments;

	if (!header)
		return false;

	segments = array_at(image, header->e_phoff, header->e_phnum, sizeof(*segments));
	for (size_t i = 0; segments && i < header->e_phnum; i++)
		if (segments[i].p_type == type)
			return true;
	return false;
}

static const char *find_in_table(const struct image *image, const elf_section *table,
				 const elf_section *strings, symbol_test *test, const void *wanted)
{
	size_t count = table->sh_size / sizeof(elf_symbol);
	const elf_symbol *symbols = array_at(image, table->sh_offset, count, sizeof(*symbols));
	const char *names = array_at(image, strings->sh_offset, strings->sh_size, 1);

	if (!symbols || !names || !strings->sh_size || names[strings->sh_size - 1])
		return NULL;

	for (const elf_symbol *symbol = symbols; symbol < symbols + count; symbol++)
		if (symbol->st_name < strings->sh_size &&
		    test(symbol, names + symbol->st_name, wanted))
			return names + symbol->st_name;
	return NULL;
}

const char *image_find_symbol(const struct image *image, symbol_test *test, const void *wanted)
{
	const elf_header *header = header_of(image);
	const elf_section *sections;
	const char *name = NULL;

	if (!header)
		return NULL;

	sections = array_at(image, header->e_shoff, header->e_shnum, sizeof(*sections));
	for (size_t i = 0; sections && i < header->e_shnum && !name; i++) {
		const elf_section *table = &sections[i];

		if ((table->sh_type == SHT_DYNSYM || table->sh_type == SHT_SYMTAB) &&
		    table->sh_link < header->e_shnum)
			name = find_in_table(image, table, &sections[table->sh_link], test, wanted);
	}
	return name;
}
