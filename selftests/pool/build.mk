# SPDX-License-Identifier: GPL-2.0-only OR MIT

comma := ,
$(O)/selftests/pool/context: LIBS += -lm
$(O)/selftests/pool/faults: LIBS += -Wl,--wrap=pthread_create
$(O)/selftests/pool/scarcity: LIBS += \
	$(patsubst %,-Wl$(comma)--wrap=%,malloc calloc aligned_alloc reallocarray pthread_create)

# With none of this tree's own flags, which a program that includes the headers need not have.
header-c := -x c -std=c11 -DUSER=used_from_c11
header-c++11 := -x c++ -std=c++11 -DUSER=used_from_cxx11
header-c++20 := -x c++ -std=c++20 -DUSER=used_from_cxx20
header-users := $(patsubst %,$(O)/obj/selftests/pool/header-%.o,c c++11 c++20)

$(O)/selftests/pool/header: $(header-users)
$(O)/selftests/pool/header: LIBS += $(KPOOL_LIBS) $(KPOOL_LDLIBS)

$(header-users): $(O)/obj/selftests/pool/header-%.o: selftests/pool/header-user.h
	$(call say,CC)
	@$(CC) $(header-$*) -pedantic -Wall -Wextra -Werror -Iulib/include -MMD -MP \
		-c -o $@ $<
