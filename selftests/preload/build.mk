# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Programs that know nothing of kpool, for the tests of kpoolctl run.

preload-tests := $(addprefix $(O)/selftests/preload/,libuv glib program spy.so)

selftests: $(preload-tests)

$(O)/obj/selftests/preload/%.o: KPOOL_CPPFLAGS += $(preload-cppflags)
$(O)/obj/selftests/preload/%.o: KPOOL_CFLAGS += -fPIC

$(preload-tests): private LIBS := -luv -lglib-2.0
$(filter-out %.so,$(preload-tests)): $(O)/%: $(O)/obj/%.o
	$(link)

$(filter %.so,$(preload-tests)): private LIBS := -shared
$(filter %.so,$(preload-tests)): $(O)/%.so: $(O)/obj/%.o
	$(link)
