// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A program for an operator to look at.
 *
 *	program libuv COUNT           a file call, and then that many works
 *	program glib COUNT LIMIT      that many items, on a pool with that limit
 *	program daemon COUNT LIMIT    the same, with a fork after the pool is made
 *
 * It prints "ready". Each work or item lasts until the standard input ends. Then the
 * program prints how many ran, and the most that ran at once.
 */
#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

static atomic_int running, most, ran;

static void await_end_of_input(void)
{
	char byte;

	while (read(STDIN_FILENO, &byte, 1) > 0)
		continue;
}

static void be_slow(void)
{
	int now = ++running, seen = most;

	while (seen < now && !atomic_compare_exchange_weak(&most, &seen, now))
		continue;
	await_end_of_input();
	running--;
	ran++;
}

static void slow_work(uv_work_t *req)
{
	be_slow();
}

static void slow_item(gpointer item, gpointer data)
{
	be_slow();
}

static void use_libuv(int count)
{
	uv_work_t *works = calloc(count, sizeof(*works));
	uv_loop_t *loop = uv_default_loop();
	uv_fs_t file;

	uv_fs_stat(loop, &file, "/", uv_fs_req_cleanup);
	uv_run(loop, UV_RUN_DEFAULT);
	for (int i = 0; i < count; i++)
		uv_queue_work(loop, &works[i], slow_work, NULL);
	puts("ready");
	uv_run(loop, UV_RUN_DEFAULT);
	free(works);
}

static void use_glib(int count, int limit, bool daemon)
{
	GThreadPool *pool = g_thread_pool_new(slow_item, NULL, limit, FALSE, NULL);
	int status;

	if (daemon && fork())
		_exit(wait(&status) < 0 || status);
	for (int i = 0; i < count; i++)
		g_thread_pool_push(pool, pool, NULL);
	puts("ready");
	await_end_of_input();
	g_thread_pool_free(pool, FALSE, TRUE);
}

int main(int argc, char **argv)
{
	int count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	setlinebuf(stdout);
	if (argc == 3)
		use_libuv(count);
	else if (argc == 4)
		use_glib(count, strtol(argv[3], NULL, 10), !strcmp(argv[1], "daemon"));
	else
		return 2;
	printf("%d ran, %d at once\n", ran, most);
	return 0;
}
