# SPDX-License-Identifier: GPL-2.0-only OR MIT
#
#   make              the libraries, kpoolctl and the examples, in build/
#   make libkpool     that library alone, which make install-libkpool installs
#   make kmod         the module, for the running kernel or for KDIR
#   make run          hashes DIR on a pool
#   make test         the host's tests, and the module's on two kernels
#   make test-all     the same, the slower kernels and the linters
#   make bench        benchmarks, beside the peers
#   make install      honours PREFIX, LIBDIR and DESTDIR, as make uninstall does
#   make deb          Debian packages, in build/deb/
#
# SANITIZE=asan or tsan builds instrumented copies in build/asan or build/tsan.

VERSION := $(shell sed -n 's/^.define KPOOL_VERSION_[A-Z]* //p' kmod/include/kpool/config.h | paste -sd.)
O ?= build$(if $(SANITIZE),/$(SANITIZE))
DIR ?= /usr/include
KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
CFLAGS ?= -O2 -g

include build.mk

.DEFAULT_GOAL := all
.PHONY: all kmod run test test-all install uninstall clean print-cflags

# A staged installation is not this machine's.
refresh-loader = $(if $(DESTDIR),,tools/packaging/refresh-loader "$(LIBDIR)")

include ulib/build.mk
include $(wildcard ulib/*/build.mk tools/*/build.mk selftests/build.mk)

kmod:
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

run:
	@tools/setup build
	@$(MAKE) -s -j$$(nproc) $(O)/kpoolctl
	@$(O)/kpoolctl hash --verbose -- '$(subst ','\'',$(DIR))' >$(O)/run.sha256
	@echo "The digests are in $(O)/run.sha256; sha256sum --check reads them."

test:
	@tools/test quick

test-all:
	@tools/test all

# Whatever an installation into an empty directory leaves there is what has to go.
uninstall:
	@rm -rf $(O)/staged && $(MAKE) -s install DESTDIR=$(O)/staged
	find $(O)/staged ! -type d -printf '/%P\0' | xargs -0 -I {} rm -f "$(DESTDIR){}"
	rm -df "$(DESTDIR)$(LIBDIR)/cmake/kpool" $(foreach dir,include lib share,"$(DESTDIR)$(PREFIX)/$(dir)/kpool")
	@rm -rf $(O)/staged
	$(refresh-loader)

clean:
	rm -rf build

print-cflags:
	@echo $(KPOOL_CPPFLAGS) $(LIB_CPPFLAGS) $(LINT_CPPFLAGS) -std=gnu11
