# SPDX-License-Identifier: GPL-2.0-only OR MIT

LIB_CPPFLAGS := -Iulib/port -Iulib -Ikmod
SOVERSION := $(firstword $(subst ., ,$(VERSION)))

kpool-objs := $(patsubst %.c,$(O)/obj/%.o, \
	$(wildcard kmod/core/*.c kmod/api/*.c ulib/*.c ulib/port/*.c ulib/engine/*.c \
		ulib/control/*.c))
kpool-ops-objs := $(patsubst %.c,$(O)/obj/%.o,$(wildcard ulib/ops/*.c))

# -fexceptions: a thread that exits inside a task unwinds through our cleanups.
$(kpool-objs) $(kpool-ops-objs): KPOOL_CFLAGS += -fPIC -fvisibility=hidden -fexceptions
$(kpool-objs) $(kpool-ops-objs): KPOOL_CPPFLAGS += $(LIB_CPPFLAGS)

libs := $(foreach lib,libkpool libkpool-ops,$(O)/$(lib).a $(O)/$(lib).so.$(SOVERSION))
all: $(libs)

$(O)/libkpool.a $(O)/libkpool.so.$(SOVERSION): $(kpool-objs)
$(O)/libkpool-ops.a $(O)/libkpool-ops.so.$(SOVERSION): $(kpool-ops-objs)
$(O)/libkpool-ops.so.$(SOVERSION): $(O)/libkpool.so.$(SOVERSION)

# One object with only the API global, so that no internal name can clash with a program's.
$(O)/%.a:
	$(call say,AR)
	@$(CC) -r -nostdlib -o $(O)/obj/$*.o $^
	@$(shell $(CC) -print-prog-name=objcopy) --localize-hidden $(O)/obj/$*.o
	@$(AR) rcs $@ $(O)/obj/$*.o

# nodelete: a pool that frees itself may still run our code after dlclose().
$(O)/%.so.$(SOVERSION):
	$(call say,LD)
	@$(CC) -shared $(KPOOL_LDFLAGS) $(LDFLAGS) -Wl,-soname,$(@F),-z,nodelete -o $@ $^ \
		$(KPOOL_LDLIBS)
	@ln -sf $(@F) $(O)/$*.so

.PHONY: install-libs
install: install-libs
install-libs: $(libs)
	install -Dm644 -t $(DESTDIR)$(PREFIX)/lib $(libs)
	cp -P $(O)/libkpool.so $(O)/libkpool-ops.so $(DESTDIR)$(PREFIX)/lib
	install -Dm644 -t $(DESTDIR)$(PREFIX)/include ulib/include/*.h
	install -Dm644 -t $(DESTDIR)$(PREFIX)/include/kpool ulib/include/kpool/*.h
	install -Dm644 -t $(DESTDIR)$(PREFIX)/include/linux ulib/include/linux/kpool.h
	install -d $(DESTDIR)$(PREFIX)/lib/pkgconfig
	for pc in kpool kpool-ops; do \
		sed 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|' ulib/$$pc.pc.in \
			>$(DESTDIR)$(PREFIX)/lib/pkgconfig/$$pc.pc; \
	done
