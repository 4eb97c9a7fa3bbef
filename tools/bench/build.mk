# SPDX-License-Identifier: GPL-2.0-only OR MIT
#
#   make bench [BENCH='-r 3 -w empty-1']    measures; tools/bench/run --help has the options
#   make bench-programs                     only builds, into $(O)/bench/

CXXFLAGS ?= -O2 -g
bench-obj := $(O)/obj/tools/bench
bench-programs := $(addprefix $(O)/bench/,executors uses control policies kernel scaling scheduler)
bench-preloads := $(addprefix $(O)/bench/,allocations.so slow_disk.so)

.PHONY: bench bench-programs
bench:
	@tools/setup build bench
	@$(MAKE) --no-print-directory -j$$(nproc) bench-programs all
	@tools/bench/run --build $(O) $(BENCH)

bench-programs: $(bench-programs) $(O)/bench/sharing $(bench-preloads) $(O)/bench/Executors.class

$(O)/bench/executors: private LIBS := -lglib-2.0 -luv -ltbb -lstdc++
$(O)/bench/executors: $(addprefix $(bench-obj)/,job.o kpool.o peers.o peers_cxx.o)
$(O)/bench/uses: private LIBS := -luv -ltbb -lstdc++ -fopenmp
$(O)/bench/uses: $(addprefix $(bench-obj)/,uses_c.o uses_cxx.o uses_peers.o)
$(O)/bench/scaling: $(bench-obj)/job.o
$(bench-programs): $(O)/bench/%: $(bench-obj)/%.o $(bench-obj)/bench.o $(KPOOL_LIBS)
	$(call say,LD)
	@$(CC) $(KPOOL_LDFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(KPOOL_LIBS) $(KPOOL_LDLIBS) $(LIBS)

# A copy of the library for sharing.c. The sanitizer's flags make each store call a function,
# and the linker points those calls at count_store().
counted-objs := $(kpool-objs:$(O)/obj/%=$(O)/obj/counted/%)
$(O)/obj/counted/%.o: %.c
	$(call say,CC)
	@$(CC) $(KPOOL_CPPFLAGS) $(LIB_CPPFLAGS) $(KPOOL_CFLAGS) -O2 -include tools/bench/sharing.h \
		-fsanitize=kernel-address --param asan-instrument-reads=0 -MMD -MP -c -o $@ $<

$(O)/bench/sharing: private LIBS := -Wl,--defsym=__asan_handle_no_return=getpid \
	$(foreach size,1 2 4 8 16 N,-Wl,--defsym=__asan_store$(size)_noabort=count_store)
$(O)/bench/sharing: $(bench-obj)/sharing.o $(bench-obj)/bench.o $(counted-objs)
	$(link)

$(bench-obj)/peers.o: KPOOL_CPPFLAGS += $(preload-cppflags)

$(bench-obj)/%.o: tools/bench/%.cc
	$(call say,CXX)
	@$(CXX) -std=c++17 -pthread -fopenmp -Wall -Werror -DNDEBUG $(KPOOL_CPPFLAGS) $(CPPFLAGS) \
		$(CXXFLAGS) -MMD -MP -c -o $@ $<

$(O)/bench/allocations.so: tools/bench/allocations.c tools/bench/allocations.h
$(O)/bench/slow_disk.so: tools/bench/node/slow_disk.c
$(bench-preloads):
	$(call say,CC)
	@$(CC) -std=gnu11 -Wall -Wextra -Werror $(CFLAGS) -fPIC -shared -o $@ $(filter %.c,$^)

$(O)/bench/Executors.class: tools/bench/Executors.java tools/bench/Policies.java
	$(call say,JAVAC)
	@javac -Xlint:all -Werror -d $(@D) $^
