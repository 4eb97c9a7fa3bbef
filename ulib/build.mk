# SPDX-License-Identifier: GPL-2.0-only OR MIT

LIB_CPPFLAGS := -Iulib/port -Iulib -Ikmod
# The executor without its public calls, for tests that play its host themselves.
executor-sources := $(filter-out kmod/executor/api/%,$(wildcard kmod/executor/*/*.c))
SOVERSION := $(firstword $(subst ., ,$(VERSION)))

kpool-objs := $(patsubst %.c,$(O)/obj/%.o, \
	$(wildcard kmod/executor/*/*.c kmod/publish/request.c ulib/*.c \
		$(patsubst %,ulib/%/*.c,port host offload publish operator)))
kpool-ops-objs := $(patsubst %.c,$(O)/obj/%.o,$(wildcard ulib/ops/*.c))

# -fexceptions: a thread that exits inside a task unwinds through our cleanups.
$(kpool-objs) $(kpool-ops-objs): KPOOL_CFLAGS += -fPIC -fvisibility=hidden -fexceptions
# Some distributions add -flto, whose objects objcopy cannot turn into the static library.
$(kpool-objs) $(kpool-ops-objs): override CFLAGS += -fno-lto
$(kpool-objs) $(kpool-ops-objs): KPOOL_CPPFLAGS += $(LIB_CPPFLAGS)
ifeq ($(SANITIZE),gcov)
$(kpool-objs) $(kpool-ops-objs): override CFLAGS += --coverage -fprofile-update=atomic -O0
endif

$(kpool-objs): | $(O)/obj/ulib/requirements.met
$(O)/obj/ulib/requirements.met: ulib/requirements.h
	$(call say,CHECK)
	@$(CC) $(KPOOL_CPPFLAGS) $(CPPFLAGS) -fsyntax-only -x c $< && touch $@

.PHONY: libkpool libkpool-ops
all: libkpool libkpool-ops
libkpool libkpool-ops: %: $(O)/%.a $(O)/%.so.$(SOVERSION)

$(O)/libkpool.so.$(SOVERSION): private KPOOL_LDLIBS := -luring
$(O)/libkpool.a $(O)/libkpool.so.$(SOVERSION): $(kpool-objs)
$(O)/libkpool-ops.a $(O)/libkpool-ops.so.$(SOVERSION): $(kpool-ops-objs)
$(O)/libkpool-ops.so.$(SOVERSION): $(O)/libkpool.so.$(SOVERSION)

# One object with only the API global, so that no internal name can clash with a program's.
$(O)/%.a:
	$(call say,AR)
	@$(CC) -r -nostdlib -Wl,--force-group-allocation -o $(O)/obj/$*.o $^
	@$(shell $(CC) -print-prog-name=objcopy) --localize-hidden $(O)/obj/$*.o
	@$(AR) rcs $@ $(O)/obj/$*.o

# nodelete: a pool that frees itself may still run our code after dlclose().
$(O)/%.so.$(SOVERSION): ulib/exports.map
	$(call say,LD)
	@$(CC) -shared $(KPOOL_LDFLAGS) $(LDFLAGS) -Wl,-soname,$(@F),-z,nodelete \
		-Wl,--version-script=$< -o $@ $(filter-out $<,$^) $(KPOOL_LDLIBS)
	@ln -sf $(@F) $(O)/$*.so

$(O)/%.abi: $(O)/%.so.$(SOVERSION)
	$(call say,ABI)
	@abidw --no-show-locs --no-corpus-path --no-comp-dir-path --no-elf-needed \
		--type-id-style hash --exported-interfaces-only --drop-private-types \
		--hd ulib/include --hd kmod/include --out-file $@ $<

.PHONY: abi install-libkpool install-libkpool-ops
# Records the interface, which selftests/host/install.sh then holds the libraries to.
abi: $(O)/libkpool.abi $(O)/libkpool-ops.abi
	cp $^ ulib/abi/

fill-in = sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|'

# $(call install-library,NAME)
define install-library
install -Dm644 -t "$(DESTDIR)$(LIBDIR)" $(O)/lib$(1).a
install -m644 $(O)/lib$(1).so "$(DESTDIR)$(LIBDIR)/lib$(1).so.$(VERSION)"
ln -sf lib$(1).so.$(VERSION) "$(DESTDIR)$(LIBDIR)/lib$(1).so.$(SOVERSION)"
ln -sf lib$(1).so.$(SOVERSION) "$(DESTDIR)$(LIBDIR)/lib$(1).so"
$(fill-in) ulib/$(1).pc.in | install -Dm644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/$(1).pc"
$(refresh-loader)
endef

install: install-libkpool-ops
install-libkpool-ops: libkpool-ops install-libkpool
	install -m644 -t "$(DESTDIR)$(PREFIX)/include" ulib/include/kpool-ops.h
	$(call install-library,kpool-ops)

install-libkpool: libkpool
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/include" \
		$(filter-out %/kpool-ops.h,$(wildcard ulib/include/*.h ulib/include/*.hpp))
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/include/kpool" ulib/include/kpool/*.h
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/include/linux" ulib/include/linux/*.h
	set -e; for name in kpoolConfig.cmake kpoolConfigVersion.cmake; do \
		$(fill-in) ulib/$$name.in | \
			install -Dm644 /dev/stdin "$(DESTDIR)$(LIBDIR)/cmake/kpool/$$name"; \
	done
	$(call install-library,kpool)
