# SPDX-License-Identifier: GPL-2.0-only OR MIT
#
#   make deb             Debian packages, in $(O)/deb/
#   make install-dkms    the module's source, where DKMS looks for it, and its loading at boot

dkms-dir = $(DESTDIR)/usr/src/kpool-$(VERSION)

.PHONY: deb install-dkms
deb:
	@tools/setup build package
	@rm -rf $(O)/deb && mkdir -p $(O)/deb/kpool
	@cp -a $(filter-out build,$(wildcard *)) tools/packaging/debian $(O)/deb/kpool
	cd $(O)/deb/kpool && env -u MAKEFLAGS -u MFLAGS -u MAKELEVEL -u O dpkg-buildpackage -b -uc

install-dkms:
	find Kbuild kmod -name examples -prune -o \( -name Kbuild -o -name '*.[ch]' \) \
		! -name '*.mod.c' -exec install -Dm644 {} "$(dkms-dir)/{}" \;
	install -m755 tools/packaging/keep-interface "$(dkms-dir)"
	sed 's/@VERSION@/$(VERSION)/g' tools/packaging/dkms.conf >"$(dkms-dir)/dkms.conf"
	install -Dm644 tools/packaging/modules-load.conf \
		"$(DESTDIR)/usr/lib/modules-load.d/kpool.conf"
