/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What shedding remembers between two looks at the queue. */
#ifndef KPOOL_POLICY_SHED_H
#define KPOOL_POLICY_SHED_H

#include "port.h"

/* Protected by both of the executor's locks. */
struct shed {
	s64 look_at; /* KPOOL_FOREVER while no task waits */
	bool overloaded;
	s64 excess; /* of the tasks offered over those served, summed over intervals */

	/* When this interval began, and the counts then. */
	s64 since;
	u64 offered;
	u64 served;
};

#endif
