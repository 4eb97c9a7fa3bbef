# SPDX-License-Identifier: GPL-2.0-only OR MIT

examples := $(patsubst ulib/%.c,$(O)/%,$(wildcard ulib/examples/*.c))
all: $(examples)

$(O)/examples/compress: LIBS += -lz

$(examples): $(O)/%: $(O)/obj/ulib/%.o $(KPOOL_LIBS)
	$(link)
