// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols.h"

/* From libstdc++, which has no header for C. */
char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

/* The paths in a program's memory map are those of its container. */
static int find_elf(Dwfl_Module *module, void **pid, const char *name, Dwarf_Addr base, char **path,
		    Elf **elf)
{
	char *inside = format("/proc/%d/root%s", (int)(intptr_t)*pid, name);
	struct stat status;
	int fd = -1;

	if (*name == '/' && !stat(inside, &status) && S_ISREG(status.st_mode))
		fd = open(inside, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0) {
		*path = inside;
		return fd;
	}
	free(inside);
	/* The vDSO, and files that an upgrade has deleted, are read from the program's memory. */
	return dwfl_linux_proc_find_elf(module, pid, name, base, path, elf);
}

static int remember_pid(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			void *pid)
{
	*data = pid;
	return DWARF_CB_OK;
}

Dwfl *open_symbols(int pid)
{
	/* Only installed debugging files count: top must not wait for a download. */
	static const Dwfl_Callbacks callbacks = {
		.find_elf = find_elf,
		.find_debuginfo = dwfl_build_id_find_debuginfo,
	};
	Dwfl *symbols = must(dwfl_begin(&callbacks));

	if (dwfl_linux_proc_report(symbols, pid) || dwfl_report_end(symbols, NULL, NULL)) {
		dwfl_end(symbols);
		return NULL;
	}
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is only carried */
	dwfl_getmodules(symbols, remember_pid, (void *)(intptr_t)pid, 0);
	return symbols;
}

char *name_address(Dwfl *symbols, uint64_t address)
{
	Dwfl_Module *module = symbols ? dwfl_addrmodule(symbols, address) : NULL;
	const char *name = module ? dwfl_module_addrname(module, address) : NULL;
	Dwarf_Addr start;
	int status;

	if (name) {
		char *plain = strncmp(name, "_Z", 2) ? NULL : demangle(name, NULL, NULL, &status);

		/* After an @ comes the symbol's version. */
		return plain ?: must(strndup(name, strcspn(name, "@")));
	}
	if (!module)
		return format("%#" PRIx64, address);
	name = dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);
	return format("%s+%#" PRIx64, basename(name), address - start);
}
