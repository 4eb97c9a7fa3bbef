// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The device's file operations, and the copying of arguments in and out. */
#include <linux/compat.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>

#include "client.h"
#include "device.h"

/* How long close() waits for its pool to leave sysfs. A stuck kthread can take for ever. */
#define CLOSE_WAIT_NS (500 * NSEC_PER_MSEC)

static void client_free(struct kref *ref)
{
	struct client *client = container_of(ref, struct client, ref);

	if (client->host) {
		host_put(client->host);
		mmdrop(client->mm);
		put_pid(client->process);
		quota_put(client->quota);
	}
	xa_destroy(&client->loans);
	rhltable_destroy(&client->tags);
	kfree(client);
	/* The caller is a file operation, or a thread that unloading waits for. */
	module_put(THIS_MODULE);
}

void client_put(struct client *client)
{
	kref_put(&client->ref, client_free);
}

/* A child, or whoever was passed the descriptor, would name addresses in another space. */
int client_check(struct client *client)
{
	/* Pairs with bind(). */
	if (!smp_load_acquire(&client->host))
		return -ENOTCONN;
	return client->mm == current->mm && !READ_ONCE(client->dead) ? 0 : -ECHILD;
}

int copy_argument(void *arg, size_t size, const void __user *user)
{
	u32 user_size;

	if (get_user(user_size, (const u32 __user *)user))
		return -EFAULT;
	if (user_size < size || user_size > PAGE_SIZE)
		return -EMSGSIZE;
	return copy_struct_from_user(arg, size, user, user_size);
}

/* Writing the size back refuses a read-only argument before anything has happened. */
static int copy_in(void *arg, size_t size, void __user *user, bool has_results)
{
	int err = copy_argument(arg, size, user);

	return err || !has_results ? err : put_user(*(u32 *)arg, (u32 __user *)user);
}

/* Defines call_@handler(), which copies the argument in and, if it has results, out. */
/* clang-format off */
#define DEFINE_CALL(handler, type, has_results)						\
static noinline int call_##handler(struct client *client, void __user *user)		\
{											\
	struct type arg;								\
	int ret = copy_in(&arg, sizeof(arg), user, has_results);			\
											\
	if (ret)									\
		return ret;								\
	ret = client_##handler(client, &arg);						\
	return (has_results) && copy_to_user(user, &arg, sizeof(arg)) ? -EFAULT : ret;	\
}

/* clang-format on */

DEFINE_CALL(create, kpool_ioc_bind, true)
DEFINE_CALL(attach, kpool_ioc_bind, true)
DEFINE_CALL(submit, kpool_ioc_submit, true)
DEFINE_CALL(batch, kpool_ioc_batch, false)
DEFINE_CALL(cancel, kpool_ioc_cancel, true)
DEFINE_CALL(next, kpool_ioc_duty, true)
DEFINE_CALL(finish, kpool_ioc_duty, false)
DEFINE_CALL(prestart, kpool_ioc_duty, true)
DEFINE_CALL(worker, kpool_ioc_worker, true)
DEFINE_CALL(interrupted, kpool_ioc_interrupted, false)
DEFINE_CALL(query, kpool_ioc_query, true)
DEFINE_CALL(inspect, kpool_ioc_inspect, false)
DEFINE_CALL(reconfigure, kpool_ioc_reconfigure, true)
DEFINE_CALL(shutdown, kpool_ioc_shutdown, false)
DEFINE_CALL(wait, kpool_ioc_wait, true)

int client_call(struct client *client, unsigned int command, void __user *user)
{
	int err = client_check(client);

	switch (command) {
	case KPOOL_IOC_CREATE:
		return call_create(client, user);
	case KPOOL_IOC_ATTACH:
		return call_attach(client, user);
	case KPOOL_IOC_SUBMIT:
		return err ?: call_submit(client, user);
	case KPOOL_IOC_BATCH:
		return err ?: call_batch(client, user);
	case KPOOL_IOC_CANCEL:
		return err ?: call_cancel(client, user);
	case KPOOL_IOC_NEXT:
		return err ?: call_next(client, user);
	case KPOOL_IOC_FINISH:
		return err ?: call_finish(client, user);
	case KPOOL_IOC_PRESTART:
		return err ?: call_prestart(client, user);
	case KPOOL_IOC_WORKER:
		return err ?: call_worker(client, user);
	case KPOOL_IOC_INTERRUPTED:
		return err ?: call_interrupted(client, user);
	case KPOOL_IOC_QUERY:
		return err ?: call_query(client, user);
	case KPOOL_IOC_INSPECT:
		return err ?: call_inspect(client, user);
	case KPOOL_IOC_RECONFIGURE:
		return err ?: call_reconfigure(client, user);
	case KPOOL_IOC_SHUTDOWN:
		return err ?: call_shutdown(client, user);
	case KPOOL_IOC_WAIT:
		return err ?: call_wait(client, user);
	default:
		return -ENOTTY;
	}
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	return client_call(file->private_data, command, (void __user *)arg);
}

/* Readable: KPOOL_IOC_NEXT has something. Hung up: it never will again. */
static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct client *client = file->private_data;
	bool terminated, ready, empty, detached;

	/* Pairs with bind(). */
	if (!smp_load_acquire(&client->host))
		return EPOLLERR;

	poll_wait(file, &client->wait, table);
	poll_wait(file, &client->host->notified, table);
	if (client->watches)
		return watch_poll(client);
	terminated = exec_state(client_exec(client)) == KPOOL_TERMINATED;
	mutex_lock(&client->lock);
	ready = !list_empty(&client->ready);
	empty = list_empty(&client->tickets);
	detached = client->detached || client->dead;
	mutex_unlock(&client->lock);

	if (ready || client_chores(client))
		return EPOLLIN | EPOLLRDNORM;
	return empty && (terminated || detached) ? EPOLLHUP : 0;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);
	int err = client ? rhltable_init(&client->tags, &tag_params) : -ENOMEM;

	if (err) {
		kfree(client);
		return err;
	}

	__module_get(THIS_MODULE);
	kref_init(&client->ref);
	mutex_init(&client->lock);
	INIT_LIST_HEAD(&client->tickets);
	INIT_LIST_HEAD(&client->ready);
	INIT_LIST_HEAD(&client->reapable);
	xa_init_flags(&client->loans, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	init_waitqueue_head(&client->wait);
	file->private_data = client;
	return nonseekable_open(inode, file);
}

static int device_flush(struct file *file, fl_owner_t id)
{
	client_flushed(file->private_data);
	return 0;
}

static int device_release(struct inode *inode, struct file *file)
{
	struct client *client = file->private_data;

	if (client->host) {
		reaper_remove(client);
		client_die(client);
	}
	if (client->owner)
		completion_wait(&client->host->gone, deadline_after(CLOSE_WAIT_NS), false);
	client_put(client);
	return 0;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.flush = device_flush,
	.release = device_release,
	.poll = device_poll,
	.read = watch_read,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.uring_cmd = client_uring_cmd,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "kpool",
	.fops = &device_operations,
	.mode = 0660,
};

int kpool_device_init(void)
{
	reaper_init();
	return misc_register(&device);
}

void kpool_device_exit(void)
{
	misc_deregister(&device);
	reaper_exit();
}
