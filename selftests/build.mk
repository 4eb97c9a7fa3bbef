# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Every selftests/DIR/NAME.c becomes the program $(O)/selftests/DIR/NAME.
#
# selftests/DIR/build.mk may add to that. Its paths start at the top of the tree:
#	$(O)/obj/selftests/DIR/NAME.o: KPOOL_CPPFLAGS += -Itools/x
#	$(O)/selftests/DIR/NAME: LIBS += -lz
#	selftests: $(O)/some/other/program

KSELFTEST ?= $(shell tools/kernel source)/tools/testing/selftests
SELFTEST_CPPFLAGS = -Iselftests/lib -isystem $(KSELFTEST)
LINT_CPPFLAGS += $(SELFTEST_CPPFLAGS)

selftests-in = $(patsubst %.c,$(O)/%,$(wildcard $(1:%=selftests/%/*.c)))
selftest-programs := $(call selftests-in,pool host module debug)
selftest-core := $(call selftests-in,core)
selftest-fixtures := $(O)/selftests/fixtures.a

.PHONY: selftests
selftests: $(selftest-programs) $(selftest-core)

$(O)/obj/selftests/%.o: KPOOL_CPPFLAGS += $(SELFTEST_CPPFLAGS)
$(O)/obj/selftests/core/%.o: KPOOL_CPPFLAGS += $(LIB_CPPFLAGS)
# The harness compares values of any two types, and its macros take long to optimise.
$(O)/obj/selftests/%.o: KPOOL_CFLAGS += -Wno-sign-compare
$(O)/obj/selftests/%.o: override CFLAGS += -O0

$(selftest-fixtures): $(patsubst %.c,$(O)/obj/%.o,$(wildcard selftests/lib/*.c))
	$(call say,AR)
	@$(RM) $@ && $(AR) rcs $@ $^

$(selftest-programs): $(O)/%: $(O)/obj/%.o $(selftest-fixtures) $(KPOOL_LIBS)
	$(link)

# These bring a clock of their own.
$(selftest-core): $(O)/%: $(O)/obj/%.o \
		$(patsubst %.c,$(O)/obj/%.o, \
			$(executor-sources) $(filter-out %/clock.c,$(wildcard ulib/port/*.c)))
	$(link)
$(O)/selftests/core/blocking: LIBS += -Wl,--wrap=thread_runnable

include $(wildcard selftests/*/build.mk)
