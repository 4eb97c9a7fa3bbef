# SPDX-License-Identifier: GPL-2.0-only OR MIT
# libFuzzer needs clang, so this is built only on request; selftests/fuzz/run does.

$(O)/selftests/fuzz/socket: selftests/fuzz/socket.c ulib/publish/packet.c kmod/publish/request.c \
		$(executor-sources) $(wildcard kmod/executor/*/*.h ulib/port/*.[ch])
	$(call say,CLANG)
	@clang $(KPOOL_CPPFLAGS) $(LIB_CPPFLAGS) -std=gnu11 -O1 -g -fsanitize=fuzzer \
		$(sanitize-asan) -o $@ $(filter %.c,$^) $(KPOOL_LDLIBS)
