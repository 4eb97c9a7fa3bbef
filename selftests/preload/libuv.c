// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a program may rely on in libuv's pool, beyond what libuv's own tests check. */
#include <sys/resource.h>
#include <uv.h>

#include "common.h"

#define loop uv_default_loop()
#define NO_STATUS 1

struct work {
	uv_work_t req;
	int status;
	int ended; /* as the how-manyth */
	pthread_t ended_on;
};

static int nr_ended;

static void after(uv_work_t *req, int status)
{
	struct work *work = (struct work *)req;

	work->status = status;
	work->ended = ++nr_ended;
	work->ended_on = pthread_self();
}

static void queue(struct work *work, uv_work_cb function)
{
	work->status = NO_STATUS;
	if (uv_queue_work(loop, &work->req, function, after))
		abort();
}

static void quick(uv_work_t *req)
{
	check_worker();
}

static void gated(uv_work_t *req)
{
	wait_at_gate();
}

static void hold_only_worker(struct work *work)
{
	setenv("UV_THREADPOOL_SIZE", "1", 1);
	queue(work, gated);
	await_started(1);
}

static void count_handle(uv_handle_t *handle, void *count)
{
	++*(int *)count;
}

TEST(work_keeps_the_loop_alive_and_ends_on_its_thread)
{
	struct work work;
	int handles = 0;

	hold_only_worker(&work);
	uv_walk(loop, count_handle, &handles);
	EXPECT_EQ(0, handles);
	EXPECT_EQ(UV_EBUSY, uv_loop_close(loop));
	open_gate(1);
	ASSERT_EQ(0, uv_run(loop, UV_RUN_DEFAULT));
	EXPECT_EQ(0, work.status);
	EXPECT_TRUE(pthread_equal(pthread_self(), work.ended_on));
	EXPECT_EQ(0, uv_loop_close(loop));
}

TEST(only_work_that_has_not_begun_can_be_cancelled)
{
	struct work finished, running, waiting;

	hold_only_worker(&finished);
	queue(&running, gated);
	queue(&waiting, quick);
	open_gate(1);
	await_started(1);

	EXPECT_EQ(UV_EBUSY, uv_cancel((uv_req_t *)&finished.req));
	EXPECT_EQ(UV_EBUSY, uv_cancel((uv_req_t *)&running.req));
	EXPECT_EQ(0, uv_cancel((uv_req_t *)&waiting.req));
	EXPECT_EQ(0, uv_cancel((uv_req_t *)&waiting.req));
	EXPECT_EQ(NO_STATUS, waiting.status);
	open_gate(1);
	ASSERT_EQ(0, uv_run(loop, UV_RUN_DEFAULT));
	EXPECT_EQ(3, nr_ended);
	EXPECT_EQ(0, running.status);
	EXPECT_EQ(UV_ECANCELED, waiting.status);
	EXPECT_EQ(UV_EBUSY, uv_cancel((uv_req_t *)&running.req));
}

static void after_file(uv_fs_t *req)
{
	*(int *)req->data = ++nr_ended;
	uv_fs_req_cleanup(req);
}

/* The first kind has had much more time than the second, so fair shares would reorder them. */
TEST(one_thread_takes_any_backlog_in_order)
{
	static struct work works[10000];
	struct work first;
	int file_ended = 0;
	uv_fs_t file = { .data = &file_ended };

	hold_only_worker(&first);
	for (size_t i = 0; i < ARRAY_SIZE(works); i++)
		queue(&works[i], quick);
	ASSERT_EQ(0, uv_fs_stat(loop, &file, "/", after_file));
	open_gate(1);
	ASSERT_EQ(0, uv_run(loop, UV_RUN_DEFAULT));
	for (size_t i = 0; i < ARRAY_SIZE(works); i++)
		ASSERT_EQ(i + 2, works[i].ended);
	EXPECT_EQ(ARRAY_SIZE(works) + 2, file_ended);
}

static atomic_int nr_spinning;

static void spin_until_four(uv_work_t *req)
{
	nr_spinning++;
	while (nr_spinning < 4)
		sched_yield();
}

TEST(four_run_at_once_even_if_none_sleeps)
{
	struct work works[4];

	for (size_t i = 0; i < ARRAY_SIZE(works); i++)
		queue(&works[i], spin_until_four);
	ASSERT_EQ(0, uv_run(loop, UV_RUN_DEFAULT));
	EXPECT_EQ(4, nr_ended);
}

static size_t stack_size;
static bool mask_is_right;

static void look_at_thread(uv_work_t *req)
{
	pthread_attr_t attributes;

	pthread_getattr_np(pthread_self(), &attributes);
	pthread_attr_getstacksize(&attributes, &stack_size);
	pthread_attr_destroy(&attributes);
	mask_is_right = has_creators_mask();
}

TEST(a_worker_has_libuvs_stack_and_the_creators_signal_mask)
{
	struct rlimit limit;
	struct work work;

	ASSERT_EQ(0, getrlimit(RLIMIT_STACK, &limit));
	limit.rlim_cur = 12 << 20;
	ASSERT_EQ(0, setrlimit(RLIMIT_STACK, &limit));
	set_creators_mask();
	queue(&work, look_at_thread);
	ASSERT_EQ(0, uv_run(loop, UV_RUN_DEFAULT));
	EXPECT_GE(stack_size, uv_version() < 0x012d00 ? 12 << 20 : 8 << 20);
	EXPECT_TRUE(mask_is_right);
}

static void exit_with_7(uv_work_t *req)
{
	_exit(7);
}

static void dawdle(uv_work_t *req)
{
	uv_sleep(100);
}

/* The sleep only makes it likely that the second is still queued at the exit. */
TEST(queued_work_runs_before_the_process_exits)
{
	static struct work works[2];
	pid_t child = fork();

	if (!child) {
		setenv("UV_THREADPOOL_SIZE", "1", 1);
		queue(&works[0], dawdle);
		queue(&works[1], exit_with_7);
		exit(0);
	}
	EXPECT_EQ(7, exit_status_of(child));
}

TEST(a_child_gets_a_new_pool_and_none_of_the_queued_work)
{
	struct work held, inherited, own;
	pid_t child;

	hold_only_worker(&held);
	queue(&inherited, quick);
	child = fork();
	if (!child) {
		uv_loop_fork(loop);
		queue(&own, quick);
		while (own.status == NO_STATUS)
			uv_run(loop, UV_RUN_ONCE);
		_exit(nr_ended);
	}
	EXPECT_EQ(1, exit_status_of(child));
	open_gate(1);
	ASSERT_EQ(0, uv_run(loop, UV_RUN_DEFAULT));
	EXPECT_EQ(0, inherited.status);
}

/* An allocator whose blocks free() cannot take, and which cannot take malloc()'s. */
#define SKEW 16

static atomic_int nr_blocks;

static void *skewed_realloc(void *block, size_t size)
{
	char *moved = realloc(block ? (char *)block - SKEW : NULL, size + SKEW);

	nr_blocks += !block;
	return moved + SKEW;
}

static void *skewed_malloc(size_t size)
{
	return skewed_realloc(NULL, size);
}

static void *skewed_calloc(size_t count, size_t size)
{
	return memset(skewed_malloc(count * size), 0, count * size);
}

static void skewed_free(void *block)
{
	nr_blocks -= !!block;
	free(block ? (char *)block - SKEW : NULL);
}

static void keep_request(uv_fs_t *req)
{
}

TEST(arguments_are_copied_and_freed_with_the_programs_allocator)
{
	char path[] = "dir-XXXXXX", text[] = "abcdef", back[8] = "";
	uv_buf_t bufs[6];
	uv_fs_t make, write;
	struct work held;
	int fds[2];

	ASSERT_EQ(0,
		  uv_replace_allocator(skewed_malloc, skewed_realloc, skewed_calloc, skewed_free));
	ASSERT_EQ(0, pipe(fds));
	for (size_t i = 0; i < ARRAY_SIZE(bufs); i++)
		bufs[i] = uv_buf_init(text + i, 1);
	hold_only_worker(&held);
	ASSERT_EQ(0, uv_fs_mkdtemp(loop, &make, path, keep_request));
	ASSERT_EQ(0, uv_fs_write(loop, &write, fds[1], bufs, ARRAY_SIZE(bufs), -1, keep_request));
	memset(path, 0, sizeof(path));
	memset(bufs, 0, sizeof(bufs));
	open_gate(1);
	ASSERT_EQ(0, uv_run(loop, UV_RUN_DEFAULT));

	EXPECT_EQ(0, rmdir(make.path));
	ASSERT_EQ(6, write.result);
	ASSERT_EQ(6, read(fds[0], back, sizeof(back)));
	EXPECT_STREQ(text, back);
	uv_fs_req_cleanup(&make);
	uv_fs_req_cleanup(&write);
	ASSERT_EQ(0, uv_loop_close(loop));
	EXPECT_EQ(0, atomic_load(&nr_blocks));
}

/* Stands in for the C library's, so that no test here asks a name server. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
		struct addrinfo **pai)
{
	if (req && req->ai_flags & AI_NUMERICHOST)
		return EAI_BADFLAGS;
	wait_at_gate();
	return EAI_NONAME;
}

static void after_lookup(uv_getaddrinfo_t *req, int status, struct addrinfo *found)
{
	nr_ended += status == UV_EAI_NONAME;
}

TEST(a_name_that_cannot_be_encoded_is_refused_at_once)
{
	uv_getaddrinfo_t req;

	EXPECT_EQ(UV_EINVAL, uv_getaddrinfo(loop, &req, after_lookup, "\xff", NULL, NULL));
	EXPECT_FALSE(uv_loop_alive(loop));
}

TEST(hung_lookups_leave_threads_for_files)
{
	uv_getaddrinfo_t lookups[8];
	int file_ended = 0;
	uv_fs_t file = { .data = &file_ended };

	setenv("UV_THREADPOOL_SIZE", "2", 1);
	for (size_t i = 0; i < ARRAY_SIZE(lookups); i++)
		ASSERT_EQ(0, uv_getaddrinfo(loop, &lookups[i], after_lookup, "hung", NULL, NULL));
	await_started(1);
	ASSERT_EQ(0, uv_fs_stat(loop, &file, "/", after_file));
	while (!file_ended)
		uv_run(loop, UV_RUN_ONCE);
	open_gate(ARRAY_SIZE(lookups));
	ASSERT_EQ(0, uv_run(loop, UV_RUN_DEFAULT));
	EXPECT_EQ(1 + ARRAY_SIZE(lookups), nr_ended);
}

TEST_HARNESS_MAIN
