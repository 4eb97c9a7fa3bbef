/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* For tests of a feature that a kernel can be built without. */
#ifndef SELFTESTS_OPTIONAL_H
#define SELFTESTS_OPTIONAL_H

#include "suite.h"

/* For main(). Where @path is missing, the cases of @fixture are not planned. */
static inline int run_tests_needing(const char *path, char *fixture, int argc, char **argv)
{
	if (argc > 1 || !access(path, F_OK))
		return test_harness_run(argc, argv);

	printf("# there is no %s, so no cases of %s\n", path, fixture);
	return test_harness_run(3, (char *[]){ argv[0], "-F", fixture, NULL });
}

#endif
