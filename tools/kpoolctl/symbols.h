/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Names for the addresses of a running program, from its files' symbols. */
#ifndef KPOOLCTL_SYMBOLS_H
#define KPOOLCTL_SYMBOLS_H

#include <elfutils/libdwfl.h>

#include "kpoolctl.h"

/* Returns NULL if the program's memory map cannot be read. dwfl_end() frees it. */
struct Dwfl *open_symbols(int pid);
/* Returns, to free(), the function at @address; else FILE+OFFSET; else the number. */
char *name_address(struct Dwfl *symbols, uint64_t address);

#endif
