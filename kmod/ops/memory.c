// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A kthread's access to its submitter's memory. Two rules hold:
 *
 * - A result may be reported while its job still runs, as when a ring closes, and the
 *   memory is the program's again from then on. So no filesystem is ever given the
 *   program's address. We copy ourselves, under a lock that job_revoke() takes.
 * - A page fault must not hold the kthread for good. So the copies take none: we resolve
 *   it afterwards, interruptibly, and only in a mapping that cannot trap a kthread.
 */
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>

#include "ops.h"

static bool kthread_may_fault(struct vm_area_struct *vma)
{
	return vma_is_anonymous(vma) || (vma->vm_file && !file_can_trap_kthread(vma->vm_file));
}

/* Narrows a range to its first part in which kthreads may not fault. False if there is none. */
static bool find_unsafe_part(unsigned long *start, unsigned long *end)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	bool found;

	if (*start >= *end || mmap_read_lock_killable(mm))
		return false;

	vma = find_vma(mm, *start);
	while (vma && vma->vm_end < *end && kthread_may_fault(vma))
		vma = find_vma(mm, vma->vm_end);
	found = vma && vma->vm_start < *end && !kthread_may_fault(vma);
	if (found) {
		*start = max(*start, vma->vm_start);
		*end = min(*end, vma->vm_end);
	}
	mmap_read_unlock(mm);
	return found;
}

static void page_in_unsafe_parts(enum direction direction, unsigned long address, size_t size)
{
	unsigned long start = untagged_addr(address);
	unsigned long limit = start + size, end = limit;

	for (; find_unsafe_part(&start, &end); start = end, end = limit) {
		if (direction == TO_PROGRAM)
			fault_in_safe_writeable((char __user *)start, end - start);
		else
			fault_in_readable((char __user *)start, end - start);
		cond_resched();
	}
}

/* The submitter takes the faults that the kthread may not. A bad address fails the run. */
void memory_prepare(const struct kpool_op *op)
{
	if (op->opcode == KPOOL_OP_READ)
		page_in_unsafe_parts(TO_PROGRAM, op->buffer, op->length);
	if (op->opcode == KPOOL_OP_WRITE)
		page_in_unsafe_parts(FROM_PROGRAM, op->buffer, op->length);
	if (op->output)
		page_in_unsafe_parts(TO_PROGRAM, op->output, KPOOL_OUTPUT_MAX);
}

static bool memory_enter(struct mm_struct *mm)
{
	if (current->mm)
		return true;
	if (!mmget_not_zero(mm))
		return false;
	kthread_use_mm(mm);
	return true;
}

/* Before I/O that may add to the page cache, so that the submitter's cgroup pays for that. */
int memory_accept_charges(struct job *job)
{
	return !PAGE_CACHE_IS_CHARGED_TO_MM || memory_enter(job->mm) ? 0 : -ECANCELED;
}

/* Follows memory_copy(), at the latest before a long sleep: until then no exit frees the memory. */
void memory_leave(void)
{
	struct mm_struct *mm = current->mm;

	if (!mm)
		return;

	kthread_unuse_mm(mm);
	/* The last user unmaps everything, which can wait for FUSE. */
	mmput_async(mm);
}

/* Returns 0 if the access is worth another try. */
static int resolve_fault(enum direction direction, unsigned long address)
{
	unsigned int flags = FAULT_FLAG_DEFAULT | (direction == TO_PROGRAM ? FAULT_FLAG_WRITE : 0);
	unsigned long access = direction == TO_PROGRAM ? VM_WRITE : VM_READ | VM_WRITE;
	vm_fault_t fault = VM_FAULT_SIGSEGV;
	struct vm_area_struct *vma;

	if (mmap_read_lock_killable(current->mm))
		return -EINTR;

	vma = vma_lookup(current->mm, address);
	if (vma && (vma->vm_flags & access) && kthread_may_fault(vma))
		fault = handle_mm_fault(vma, address, flags, NULL);
	/* With either of these it has dropped the lock, and the mapping may have changed. */
	if (!(fault & (VM_FAULT_RETRY | VM_FAULT_COMPLETED)))
		mmap_read_unlock(current->mm);
	return vm_fault_to_errno(fault, 0);
}

static int try_copy(struct job *job, enum direction direction, void __user *user, void *data,
		    size_t size)
{
	int err = -ECANCELED;

	if (!memory_enter(job->mm))
		return err;

	spin_lock(&job->memory_lock);
	pagefault_disable();
	if (!job->revoked && direction == TO_PROGRAM)
		err = copy_to_user(user, data, size) ? -EFAULT : 0;
	else if (!job->revoked)
		err = copy_from_user(data, user, size) ? -EFAULT : 0;
	pagefault_enable();
	spin_unlock(&job->memory_lock);
	return err;
}

static int copy_within_page(struct job *job, enum direction direction, unsigned long address,
			    void *data, size_t size)
{
	bool first = true;
	int err;

	while ((err = try_copy(job, direction, (void __user *)address, data, size)) == -EFAULT) {
		err = resolve_fault(direction, untagged_addr(address));
		/* An interrupted job still gets one fault, to tell how far it came. */
		if (!err && !first)
			err = kpool_op_yield(&job->call);
		if (err)
			break;
		first = false;
	}
	return err;
}

/* On the job's kthread. Returns the bytes copied or, if there are none, the error. */
ssize_t memory_copy(struct job *job, enum direction direction, u64 address, void *data, size_t size)
{
	size_t done, part;

	for (done = 0; done < size; done += part) {
		int err;

		part = min_t(size_t, size - done, PAGE_SIZE - offset_in_page(address + done));
		err = copy_within_page(job, direction, address + done, data + done, part);
		if (err)
			return done ? (ssize_t)done : err;
	}
	return (ssize_t)done;
}

/* Once this returns, the job never touches the program's memory again. Does not sleep. */
void job_revoke(struct job *job)
{
	spin_lock(&job->memory_lock);
	job->revoked = true;
	spin_unlock(&job->memory_lock);
}
