# SPDX-License-Identifier: GPL-2.0-only OR MIT
# How everything that runs in user space is compiled. $(O) is the output directory.

TOP := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))

sanitize-asan := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
sanitize-tsan := -fsanitize=thread
# The harness leaves by _exit(), which would drop the counts.
sanitize-gcov := -D_exit=exit

KPOOL_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(TOP)/ulib/include
KPOOL_CFLAGS := -std=gnu11 -pthread -Wall -Wextra -Werror -Wno-unused-parameter \
	$(sanitize-$(SANITIZE))
KPOOL_LDFLAGS := -pthread $(sanitize-$(SANITIZE)) $(if $(filter gcov,$(SANITIZE)),--coverage)

# Programs of this tree link the static libraries, so that they run from anywhere.
KPOOL_LIBS = $(O)/libkpool-ops.a $(O)/libkpool.a
KPOOL_LDLIBS := -Wl,--as-needed -luring -lcrypto

say = @$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,printf '  %-7s %s\n' $(1) $@;) mkdir -p $(@D)

# $(link) is the recipe of a program; its own libraries go in a target-specific LIBS.
define link
$(call say,LD)
@$(CC) $(KPOOL_LDFLAGS) $(LDFLAGS) -o $@ $^ $(KPOOL_LDLIBS) $(LIBS)
endef

$(O)/obj/%.o: $(TOP)/%.c $(TOP)/build.mk
	$(call say,CC)
	@$(CC) $(KPOOL_CPPFLAGS) $(CPPFLAGS) $(KPOOL_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
