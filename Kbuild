# SPDX-License-Identifier: GPL-2.0-only OR MIT
KPOOL_WERROR ?= -Werror
subdir-ccflags-y := -Wall -Wextra $(KPOOL_WERROR) -Wno-unused-parameter -Wno-sign-compare \
	-Wno-missing-field-initializers -Wno-type-limits -I$(src)/kmod/include

# Stable and distribution kernels backport interfaces, so ask the headers, not the version.
# $(call probe,MACRO,HEADER,TEXT) defines MACRO for compat.h if HEADER holds TEXT.
probe = $(shell grep -qs '$(3)' $(srctree)/include/linux/$(2) && echo -D$(1))

subdir-ccflags-y += $(call probe,HAVE_URING_CMD_H,io_uring/cmd.h,io_uring_cmd) \
	$(call probe,HAVE_URING_CMD_DONE32,io_uring/cmd.h,io_uring_cmd_done32) \
	$(call probe,HAVE_HRTIMER_SETUP,hrtimer.h,void hrtimer_setup) \
	$(call probe,HAVE_THROTTLE_WORK,sched.h,sched_throttle_work)

obj-m := kmod/
# KPOOL_EXTRAS=m adds the examples, the tests and the benchmarks.
obj-$(KPOOL_EXTRAS) += kmod/examples/ selftests/kmod/ tools/bench/kmod/
