// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The descriptor through which a program keeps its pool published. See kpool_publish.h. */
#include <linux/anon_inodes.h>
#include <linux/compat.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>

#include "device/client.h"
#include "executor/settings/config.h"
#include "mirror.h"

static void mirror_free(struct device *dev)
{
	struct mirror *mirror = container_of(dev, struct mirror, listing.dev);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(mirror->labels); i++)
		kfree(mirror->labels[i]);
	kfree(mirror->workers);
	allowances_put(mirror->allowances);
	mmdrop(mirror->mm);
	listing_destroy(&mirror->listing);
	kvfree(mirror);
}

static struct mirror *mirror_new(const struct kpool_rules *rules)
{
	struct mirror *mirror = kvzalloc(sizeof(*mirror), GFP_KERNEL_ACCOUNT);
	int err = mirror ? creator_from_current(&mirror->creator) : -ENOMEM;

	if (err) {
		kvfree(mirror);
		return NULL;
	}

	listing_init(&mirror->listing, &mirror->creator, mirror_free);
	quota_put(mirror->creator.quota);
	mirror->listing.target.ops = &mirror_ops;
	mmgrab(current->mm);
	mirror->mm = current->mm;
	mirror->rules = *rules;
	init_waitqueue_head(&mirror->ordered);
	init_waitqueue_head(&mirror->answered);
	sched_program_init(&mirror->sched);
	mutex_init(&mirror->lock);
	INIT_LIST_HEAD(&mirror->orders);
	mirror->allowances = allowances_get(mirror->creator.process);
	if (mirror->allowances)
		return mirror;

	listing_put(&mirror->listing);
	return NULL;
}

/* Those who have the pool open go on seeing its last figures, and the state TERMINATED. */
static void withdraw(struct mirror *mirror)
{
	struct order *order, *next;
	bool was_withdrawn;

	mutex_lock(&mirror->lock);
	was_withdrawn = mirror->withdrawn;
	WRITE_ONCE(mirror->withdrawn, true);
	WRITE_ONCE(mirror->state, KPOOL_TERMINATED);
	list_for_each_entry_safe(order, next, &mirror->orders, node)
		order_answer(mirror, order, -ECONNRESET);
	listing_notify(&mirror->listing, mirror->state, mirror->stats.events);
	mutex_unlock(&mirror->lock);

	wake_up_all(&mirror->ordered);
	if (!was_withdrawn)
		listing_remove(&mirror->listing);
}

static bool has_work(struct mirror *mirror)
{
	return !list_empty(&mirror->orders) || READ_ONCE(mirror->report_due) ||
	       READ_ONCE(mirror->withdrawn);
}

/* Leaves @argument alone if there is no order. */
static int read_order(struct mirror *mirror, struct kpool_ioc_fetch *arg,
		      union order_argument *argument)
{
	struct order *order;
	int err;

	/* Pairs with mirror_want_report(): the next report has everything up to here. */
	xchg(&mirror->report_due, false);

	mutex_lock(&mirror->lock);
	order = list_first_entry_or_null(&mirror->orders, struct order, node);
	arg->serial = order ? order->serial : 0;
	if (order) {
		arg->command = order->command;
		arg->actor = order->actor;
		*argument = order->arg;
	}
	err = mirror->withdrawn ? -ENOTCONN : 0;
	mutex_unlock(&mirror->lock);
	return err;
}

static noinline int fetch(struct mirror *mirror, struct kpool_ioc_fetch __user *user)
{
	union order_argument argument = {};
	struct kpool_ioc_fetch arg;
	int err = copy_argument(&arg, argument_sizes(KPOOL_IOC_FETCH), user);

	if (err)
		return err;
	if (arg.timeout_ns < 0)
		return -EINVAL;

	/* setuid() signals every thread, which brings the program's back here. */
	listing_follow_user(&mirror->listing, current_cred());
	if (wait_event_interruptible_hrtimeout(mirror->ordered, has_work(mirror), arg.timeout_ns) ==
	    -ERESTARTSYS)
		return -EINTR;

	err = read_order(mirror, &arg, &argument);
	if (err)
		return err;
	if (copy_to_user(u64_to_user_ptr(arg.argument), &argument, argument.size) ||
	    copy_to_user(user, &arg, min_t(size_t, arg.size, sizeof(arg))))
		return -EFAULT;
	return 0;
}

static int copy_report(struct report *report, const void __user *user)
{
	struct kpool_ioc_report *arg = &report->arg;
	int err = copy_argument(arg, argument_sizes(KPOOL_IOC_REPORT), user);

	if (err)
		return err;
	if (arg->nr_events > KPOOL_EVENTS_KEPT || arg->records_size > KPOOL_INSPECT_MAX)
		return -EINVAL;

	report->events = kmalloc_array(arg->nr_events, sizeof(*report->events), GFP_KERNEL_ACCOUNT);
	report->records = kmalloc(sizeof(*report->records) + arg->records_size, GFP_KERNEL_ACCOUNT);
	if (!report->events || !report->records)
		return -ENOMEM;
	if (copy_from_user(report->events, u64_to_user_ptr(arg->events),
			   arg->nr_events * sizeof(*report->events)) ||
	    copy_from_user(report->records->data, u64_to_user_ptr(arg->records), arg->records_size))
		return -EFAULT;
	return 0;
}

static int read_report(struct mirror *mirror, const void __user *user)
{
	struct report *report = kzalloc(sizeof(*report), GFP_KERNEL_ACCOUNT);
	int err;

	if (!report)
		return -ENOMEM;

	err = copy_report(report, user) ?: mirror_take_report(mirror, report);
	kfree(report->records);
	kfree(report->events);
	kfree(report);
	return err;
}

static long program_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct mirror *mirror = file->private_data;

	if (mirror->mm != current->mm)
		return -ECHILD;

	switch (command) {
	case KPOOL_IOC_FETCH:
		return fetch(mirror, (void __user *)arg);
	case KPOOL_IOC_REPORT:
		return read_report(mirror, (void __user *)arg);
	case KPOOL_IOC_WAKE:
		mirror_want_report(mirror);
		return 0;
	case KPOOL_IOC_WITHDRAW:
		withdraw(mirror);
		return 0;
	case KPOOL_IOC_JOIN:
		return sched_program_join(&mirror->sched, (void __user *)arg);
	case KPOOL_IOC_LEAVE:
		return sched_program_leave(&mirror->sched);
	default:
		return -ENOTTY;
	}
}

/* The release of the file cannot be the only signal, since a child may hold it. */
static int program_flush(struct file *file, fl_owner_t id)
{
	struct mirror *mirror = file->private_data;

	if (process_is_leaving(mirror->creator.process))
		withdraw(mirror);
	return 0;
}

static int program_release(struct inode *inode, struct file *file)
{
	struct mirror *mirror = file->private_data;

	withdraw(mirror);
	sched_program_destroy(&mirror->sched);
	listing_put(&mirror->listing);
	return 0;
}

static const struct file_operations program_operations = {
	.owner = THIS_MODULE,
	.flush = program_flush,
	.release = program_release,
	.unlocked_ioctl = program_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static int check_argument(struct kpool_ioc_publish *arg)
{
	if (arg->flags)
		return explain(&arg->why, -EINVAL, "unknown flags %#x", arg->flags);
	return arg->name[0] ? config_check_name(arg->name, &arg->why) : 0;
}

/* Returns the pool's file, whose release ends it. */
static struct file *publish(struct kpool_ioc_publish *arg)
{
	struct mirror *mirror;
	struct file *file;
	int err = check_argument(arg);

	if (err)
		return ERR_PTR(err);
	mirror = mirror_new(&arg->rules);
	if (!mirror)
		return ERR_PTR(-ENOMEM);

	err = read_report(mirror, u64_to_user_ptr(arg->report)) ?:
		      listing_add(&mirror->listing, arg->name, &arg->why);
	file = err ? ERR_PTR(err) :
		     anon_inode_getfile("[kpool]", &program_operations, mirror, O_RDWR);
	if (!IS_ERR(file))
		return file;

	if (!err)
		withdraw(mirror);
	listing_put(&mirror->listing);
	return file;
}

static int publish_as(int fd, struct kpool_ioc_publish *arg, void __user *user)
{
	struct file *file;
	bool told;

	memset(&arg->why, 0, sizeof(arg->why));
	file = publish(arg);
	told = !copy_to_user(user, arg, min_t(size_t, arg->size, sizeof(*arg)));
	if (IS_ERR(file))
		return (int)PTR_ERR(file);
	if (!told) {
		fput(file);
		return -EFAULT;
	}
	fd_install(fd, file);
	return 0;
}

/* KPOOL_IOC_PUBLISH */
int mirror_publish(struct kpool_ioc_publish __user *user)
{
	struct kpool_ioc_publish arg;
	int fd, err;

	err = copy_argument(&arg, argument_sizes(KPOOL_IOC_PUBLISH), user);
	if (err)
		return err;
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;

	err = publish_as(fd, &arg, user);
	if (err)
		put_unused_fd(fd);
	return err ?: fd;
}
