# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The library that kpoolctl run preloads. It needs the headers of libuv and GLib, but links neither.

preload-objs := $(patsubst %.c,$(O)/obj/%.o,$(wildcard ulib/preload/*.c))
preload-cppflags = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0 libuv))

$(preload-objs): KPOOL_CFLAGS += -fPIC
$(preload-objs): KPOOL_CPPFLAGS += $(preload-cppflags)
LINT_CPPFLAGS += $(preload-cppflags)

all: $(O)/libkpool-preload.so
$(O)/libkpool-preload.so: ulib/preload/exports.map $(preload-objs) $(O)/libkpool.a
	$(call say,LD)
	@$(CC) -shared $(KPOOL_LDFLAGS) $(LDFLAGS) -Wl,-z,nodelete,--version-script=$< \
		-o $@ $(filter-out $<,$^) $(KPOOL_LDLIBS)

# kpoolctl run reads settings and programs' files with the same code.
$(O)/kpoolctl: $(O)/obj/ulib/preload/overrides.o $(O)/obj/ulib/preload/image.o

# Not in LIBDIR: nothing links it, and kpoolctl looks for it relative to its own directory.
.PHONY: install-preload
install: install-preload
install-preload: $(O)/libkpool-preload.so
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/lib/kpool" $<
