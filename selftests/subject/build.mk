# SPDX-License-Identifier: GPL-2.0-only OR MIT

subjects := $(O)/selftests/subject/subject $(O)/selftests/subject/incident

selftests: $(subjects)
$(subjects): $(O)/%: $(O)/obj/%.o $(KPOOL_LIBS)
	$(link)
