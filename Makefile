# SPDX-License-Identifier: GPL-2.0-only OR MIT
#
#   make              the libraries, kpoolctl and the examples, in build/
#   make kmod         the module, for the running kernel or for KDIR
#   make run          hashes DIR on a pool
#   make test         the host's tests, and the module's on two kernels
#   make test-all     the same, the slower kernels and the linters
#   make install      honours PREFIX and DESTDIR
#
# SANITIZE=asan or tsan builds instrumented copies in build/asan or build/tsan.

VERSION := 0.1.0
O ?= build$(if $(SANITIZE),/$(SANITIZE))
DIR ?= /usr/include
KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g

include build.mk

.DEFAULT_GOAL := all
.PHONY: all kmod run test test-all install clean print-cflags

include ulib/build.mk
include $(wildcard ulib/examples/build.mk tools/*/build.mk selftests/build.mk)

kmod:
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

run:
	@tools/setup build
	@$(MAKE) --no-print-directory -j$$(nproc) $(O)/kpoolctl
	@$(O)/kpoolctl hash --verbose -- '$(subst ','\'',$(DIR))' >$(O)/run.sha256
	@echo "The digests are in $(O)/run.sha256; sha256sum --check reads them."

test:
	@tools/test quick

test-all:
	@tools/test all

clean:
	rm -rf build

print-cflags:
	@echo $(KPOOL_CPPFLAGS) $(LIB_CPPFLAGS) $(LINT_CPPFLAGS) -std=gnu11
