# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The manual pages, in $(O)/man/. They are made from the headers' comments and from docs/.

man-headers := $(wildcard ulib/include/*.h ulib/include/kpool/*.h)
man-pages := $(addprefix $(O)/man/,kpoolctl.1 kpool.conf.5 kpool.7)

# $(call to-man,NAME,SECTION) is a filter.
to-man = { lowdown -s -Tman --out-no-smarty -M title=$(1) -M section=$(2) -M source=kpool | \
	sed -f $(CURDIR)/ulib/man/polish.sed; }

.PHONY: man install-man
man: $(man-pages) $(O)/man/calls

$(O)/man/kpoolctl.1: summary := see and retune thread pools
$(O)/man/kpoolctl.1: docs/kpoolctl.md
$(O)/man/kpool.conf.5: summary := settings for kpoolctl apply
$(O)/man/kpool.conf.5: docs/configuration-file.md
$(O)/man/kpool.7: summary := a bounded, tunable executor for programs and kernel modules
$(O)/man/kpool.7: $(addprefix docs/,library.md requests.md settings.md operating.md troubleshooting.md)

$(man-pages): ulib/man/page.awk
	$(call say,MAN)
	@awk -v name=$(basename $(@F)) -v summary='$(summary)' -f $^ | \
		$(call to-man,$(basename $(@F)),$(subst .,,$(suffix $@))) >$@

$(O)/man/calls: ulib/man/calls.awk $(man-headers)
	$(call say,MAN)
	@rm -rf $(O)/man/3 && mkdir $(O)/man/3 && awk -v dir=$(O)/man/3 -f $^
	@cd $(O)/man/3 && for page in *.md; do \
		$(call to-man,$${page%.md},3) <$$page >$${page%.md}.3 || exit; \
	done
	@touch $@

install: install-man
install-man: man
	for section in 1 3 5 7; do \
		find $(O)/man -name "*.$$section" \
			-exec install -Dm644 -t "$(DESTDIR)$(PREFIX)/share/man/man$$section" {} +; \
	done
