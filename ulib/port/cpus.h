/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef KPOOL_PORT_CPUS_H
#define KPOOL_PORT_CPUS_H

#include <sched.h>

#include "port.h"

/* Room for the 8,192 CPUs that Linux can be built for; one cpu_set_t holds 1,024. */
struct cpu_mask {
	cpu_set_t sets[8];
};

#endif
