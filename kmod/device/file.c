// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The device's file operations. */
#include <linux/compat.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sched/mm.h>

#include "client.h"
#include "device.h"

/* How long close() waits for its pool to leave sysfs. A stuck kthread can take for ever. */
#define CLOSE_WAIT_NS (500 * NSEC_PER_MSEC)

static void client_free(struct kref *ref)
{
	struct client *client = container_of(ref, struct client, ref);

	if (client->listing) {
		remove_wait_queue(&client->listing->notified, &client->relay);
		listing_put(client->listing);
		mmdrop(client->mm);
		put_pid(client->process);
		quota_put(client->quota);
	}
	tickets_destroy(client);
	kfree(client);
	/* The caller is a file operation, or a thread that unloading waits for. */
	module_put(THIS_MODULE);
}

void client_put(struct client *client)
{
	kref_put(&client->ref, client_free);
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	return client_call(file->private_data, command, (void __user *)arg);
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct client *client = file->private_data;

	poll_wait(file, &client->wait, table);
	/* Pairs with bind(). */
	if (!smp_load_acquire(&client->listing))
		return EPOLLERR;
	if (client->watches)
		return watch_poll(client);
	if (client->host)
		return tickets_poll(client);
	return completion_done(&client->listing->gone) ? EPOLLHUP : 0;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);
	int err = client ? tickets_init(client) : -ENOMEM;

	if (err) {
		kfree(client);
		return err;
	}

	__module_get(THIS_MODULE);
	kref_init(&client->ref);
	mutex_init(&client->lock);
	INIT_LIST_HEAD(&client->reapable);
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

	if (client->listing) {
		reaper_remove(client);
		client_die(client);
	}
	if (client->owner)
		completion_wait(&client->listing->gone, deadline_after(CLOSE_WAIT_NS), false);
	client_put(client);
	return 0;
}

/* clang-format off */
static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.flush = device_flush,
	.release = device_release,
	.poll = device_poll,
	.read = watch_read,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	URING_CMD_OPERATION(client_uring_cmd)
};

/* clang-format on */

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
