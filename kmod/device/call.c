// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* From a command to its handler: who may call, and the copying of arguments in and out. */
#include <linux/uaccess.h>

#include "client.h"
#include "publish/mirror.h"

/* A child, or whoever was passed the descriptor, would name addresses in another space. */
int client_check(struct client *client)
{
	/* Pairs with bind(). */
	if (!smp_load_acquire(&client->listing))
		return -ENOTCONN;
	return client->mm == current->mm && !READ_ONCE(client->dead) ? 0 : -ECHILD;
}

/* The copy's size member is the one that was checked, whatever the caller writes meanwhile. */
int copy_argument(void *arg, struct argument_sizes sizes, const void __user *user)
{
	u32 size;
	int ret;

	if (get_user(size, (const u32 __user *)user))
		return -EFAULT;
	ret = argument_common_size(sizes, size);
	if (ret < 0)
		return ret;

	ret = copy_struct_from_user(arg, sizes.known, user, size);
	*(u32 *)arg = size;
	return ret;
}

/* Writing the size back refuses a read-only argument before anything has happened. */
static int copy_in(void *arg, struct argument_sizes sizes, void __user *user, bool has_results)
{
	int err = copy_argument(arg, sizes, user);

	return err || !has_results ? err : put_user(*(u32 *)arg, (u32 __user *)user);
}

/* Defines call_@handler(), which copies the argument in and, if it has results, out. */
/* clang-format off */
#define DEFINE_CALL(handler, command, type, has_results)				\
static noinline int call_##handler(struct client *client, void __user *user)		\
{											\
	struct type arg;								\
	int ret = copy_in(&arg, argument_sizes(KPOOL_IOC_##command), user, has_results);\
	size_t size;									\
											\
	if (ret)									\
		return ret;								\
	size = min_t(size_t, arg.size, sizeof(arg));					\
	ret = client_##handler(client, &arg);						\
	return (has_results) && copy_to_user(user, &arg, size) ? -EFAULT : ret;		\
}

/* clang-format on */

DEFINE_CALL(create, CREATE, kpool_ioc_bind, true)
DEFINE_CALL(attach, ATTACH, kpool_ioc_bind, true)
DEFINE_CALL(submit, SUBMIT, kpool_ioc_submit, true)
DEFINE_CALL(batch, BATCH, kpool_ioc_batch, false)
DEFINE_CALL(cancel, CANCEL, kpool_ioc_cancel, true)
DEFINE_CALL(next, NEXT, kpool_ioc_duty, true)
DEFINE_CALL(finish, FINISH, kpool_ioc_duty, false)
DEFINE_CALL(prestart, PRESTART, kpool_ioc_duty, true)
DEFINE_CALL(query, QUERY, kpool_ioc_query, true)
DEFINE_CALL(inspect, INSPECT, kpool_ioc_inspect, false)
DEFINE_CALL(reconfigure, RECONFIGURE, kpool_ioc_reconfigure, true)
DEFINE_CALL(shutdown, SHUTDOWN, kpool_ioc_shutdown, false)
DEFINE_CALL(interrupt, INTERRUPT, kpool_ioc_interrupt, false)
DEFINE_CALL(wait, WAIT, kpool_ioc_wait, true)

int client_call(struct client *client, unsigned int command, void __user *user)
{
	int err = client_check(client);
	/* A program's pool has no tasks here. */
	int task_err = err ?: client->host ? 0 : -EPERM;

	switch (command) {
	case KPOOL_IOC_CREATE:
		return call_create(client, user);
	case KPOOL_IOC_ATTACH:
		return call_attach(client, user);
	case KPOOL_IOC_PUBLISH:
		return mirror_publish(user);
	case KPOOL_IOC_SUBMIT:
		return task_err ?: call_submit(client, user);
	case KPOOL_IOC_BATCH:
		return task_err ?: call_batch(client, user);
	case KPOOL_IOC_CANCEL:
		return task_err ?: call_cancel(client, user);
	case KPOOL_IOC_NEXT:
		return task_err ?: call_next(client, user);
	case KPOOL_IOC_FINISH:
		return task_err ?: call_finish(client, user);
	case KPOOL_IOC_PRESTART:
		return task_err ?: call_prestart(client, user);
	case KPOOL_IOC_QUERY:
		return err ?: call_query(client, user);
	case KPOOL_IOC_INSPECT:
		return err ?: call_inspect(client, user);
	case KPOOL_IOC_RECONFIGURE:
		return err ?: call_reconfigure(client, user);
	case KPOOL_IOC_SHUTDOWN:
		return err ?: call_shutdown(client, user);
	case KPOOL_IOC_INTERRUPT:
		return err ?: call_interrupt(client, user);
	case KPOOL_IOC_WAIT:
		return err ?: call_wait(client, user);
	default:
		return -ENOTTY;
	}
}
