# SPDX-License-Identifier: GPL-2.0-only OR MIT
#
#   make -C selftests [run_tests] [O=DIR] [SANITIZE=asan|tsan] [TESTS='SUITE SUITE/NAME...']
#
# A relative O starts at the top of the tree, as in its own Makefile. See docs/testing.md.

O ?= build$(if $(SANITIZE),/$(SANITIZE))
OUTPUT := $(abspath $(if $(filter /%,$(O)),,../)$(O))

# The tools/testing/selftests directory of a kernel's source.
KSELFTEST ?= $(shell ../tools/kernel source)/tools/testing/selftests
export KSELFTEST := $(KSELFTEST)

# build.mk compiles the programs, together with the library that they test.
OVERRIDE_TARGETS := 1
EXTRA_CLEAN := $(OUTPUT)/selftests $(OUTPUT)/obj/selftests

include $(KSELFTEST)/lib.mk

# The kernel's runner exits with 0 after a failure, passes a skip, and preloads a library that
# AddressSanitizer refuses.
RUN_TESTS = ./run $(OUTPUT) $(TESTS)

.PHONY: programs
all: programs
programs:
	@$(MAKE) -s -C .. O=$(O) all selftests $(findstring released,$(or $(TESTS),released))
