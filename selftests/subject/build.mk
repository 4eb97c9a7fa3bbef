# SPDX-License-Identifier: GPL-2.0-only OR MIT

selftests: $(O)/selftests/subject/subject
$(O)/selftests/subject/subject: $(O)/obj/selftests/subject/subject.o $(KPOOL_LIBS)
	$(link)
