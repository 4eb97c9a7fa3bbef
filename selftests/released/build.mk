# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The last release's tests, compiled with its headers and linked with today's shared libraries.
# They come out of git, so this needs the history.

RELEASE := 41691f1762646a400dc7dc4780d77d8616723a70
released := $(O)/released
released-programs := $(addprefix $(released)/, \
	$(shell awk '/^[a-z]/ { print $$1 }' selftests/released/programs))
released-cc = $(CC) -std=gnu11 $(KPOOL_LDFLAGS) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-isystem $(KSELFTEST) \
	-I$(abspath $(released))/source/ulib/include -I$(abspath $(released))/source/selftests/lib

.PHONY: released
released: $(released-programs)

$(released)/fixtures.a: selftests/released/build.mk
	$(call say,AR)
	@rm -rf $@ $(@D)/source && mkdir $(@D)/source
	@git archive $(RELEASE) selftests/lib selftests/pool ulib/abi ulib/include kmod/include | \
		tar -xC $(@D)/source
	@cd $(@D)/source && $(released-cc) -c selftests/lib/*.c && $(AR) rcs ../$(@F) *.o

$(released-programs): $(released)/%: $(released)/fixtures.a | $(O)/libkpool-ops.so.$(SOVERSION)
	$(call say,CC)
	@$(released-cc) -o $@ $(@D)/source/selftests/pool/$*.c $< \
		-L$(O) -Wl,-rpath,'$$ORIGIN/..' -lkpool-ops -lkpool $(KPOOL_LDLIBS)
