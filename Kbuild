# SPDX-License-Identifier: GPL-2.0-only OR MIT
KPOOL_WERROR ?= -Werror
subdir-ccflags-y := -std=gnu11 -Wall -Wextra $(KPOOL_WERROR) -Wno-unused-parameter -Wno-sign-compare \
	-Wno-missing-field-initializers -Wno-type-limits -I$(src)/kmod/include

# Stable and distribution kernels backport interfaces, so ask the headers, not the version.
# $(call probe,MACRO,HEADERS,TEXT) defines MACRO for compat.h if one of HEADERS holds TEXT.
probe = $(shell grep -qs '$(3)' $(addprefix $(srctree)/include/linux/,$(2)) && echo -D$(1))
# $(call exported,MACRO,SYMBOL) does so if modules may use SYMBOL.
exported = $(shell grep -qsw $(2) $(objtree)/Module.symvers && echo -D$(1))

subdir-ccflags-y += \
	$(call probe,HAVE_KMAP_LOCAL,highmem.h,kmap_local_page) \
	$(call probe,HAVE_VMA_LOOKUP,mm.h,vma_lookup) \
	$(call probe,HAVE_FAULT_IN_SAFE,pagemap.h,fault_in_safe_writeable) \
	$(call probe,HAVE_FAULT_COMPLETED,mm_types.h,VM_FAULT_COMPLETED) \
	$(call probe,HAVE_BDEV_DMA_ALIGNMENT,blkdev.h,bdev_dma_alignment) \
	$(call exported,HAVE_INT_ACTIVE_MEMCG,int_active_memcg) \
	$(call exported,HAVE_SCHED_SETATTR,sched_setattr_nocheck) \
	$(call exported,HAVE_RW_VERIFY_AREA,rw_verify_area) \
	$(call probe,HAVE_URING_CMD,io_uring_types.h,struct io_uring_task {) \
	$(call probe,HAVE_URING_CMD_FLAGS,io_uring.h io_uring/cmd.h,unsigned issue_flags) \
	$(call probe,HAVE_URING_IN_CANCEL,io_uring_types.h,in_cancel;) \
	$(call probe,HAVE_URING_CMD_SQE,io_uring.h io_uring/cmd.h,io_uring_sqe.*[*]sqe;) \
	$(call probe,HAVE_URING_CMD_LAZY,io_uring.h io_uring/cmd.h,do_in_task_lazy) \
	$(call probe,HAVE_URING_CMD_CANCEL,io_uring.h io_uring/cmd.h,mark_cancelable) \
	$(call probe,HAVE_URING_CMD_H,io_uring/cmd.h,io_uring_cmd) \
	$(call probe,HAVE_URING_CMD_DONE32,io_uring/cmd.h,io_uring_cmd_done32) \
	$(call probe,HAVE_HRTIMER_SETUP,hrtimer.h,void hrtimer_setup) \
	$(call probe,HAVE_THROTTLE_WORK,sched.h,sched_throttle_work)

obj-m := kmod/
# KPOOL_EXTRAS=m adds the examples, the tests and the benchmarks.
obj-$(KPOOL_EXTRAS) += kmod/examples/ selftests/kmod/ tools/bench/kmod/
