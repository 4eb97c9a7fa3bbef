# SPDX-License-Identifier: GPL-2.0-only OR MIT

kpoolctl-objs := $(patsubst %.c,$(O)/obj/%.o,$(wildcard tools/kpoolctl/*.c tools/kpoolctl/*/*.c))

all: $(O)/kpoolctl
$(O)/kpoolctl: private LIBS := -lsmartcols -ljansson -lncursesw -ltinfo -linih -lmicrohttpd -lz \
	-ldw -l:libstdc++.so.6
$(O)/kpoolctl: $(kpoolctl-objs) $(KPOOL_LIBS)
	$(link)

.PHONY: install-kpoolctl
install: install-kpoolctl
install-kpoolctl: $(O)/kpoolctl
	install -Dm755 -t "$(DESTDIR)$(PREFIX)/bin" $<
	install -Dm644 tools/kpoolctl/completion.bash \
		"$(DESTDIR)$(PREFIX)/share/bash-completion/completions/kpoolctl"
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/share/kpool" $(wildcard tools/monitoring/*)
