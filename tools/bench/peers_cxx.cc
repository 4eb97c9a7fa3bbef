// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* asio and oneTBB. Their pools last as long as the process. */
#include <asio/post.hpp>
#include <asio/thread_pool.hpp>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include "contestant.h"

static asio::thread_pool *asio_pool;

static void asio_start(unsigned int workers, size_t jobs)
{
	asio_pool = new asio::thread_pool(workers);
}

static void asio_submit(size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		asio::post(*asio_pool, [i] { job_run(i); });
}

static tbb::task_arena *tbb_arena;

/* TBB counts the submitter as one of its threads, unless the arena reserves it no slot. */
static void tbb_start(unsigned int workers, size_t jobs)
{
	new tbb::global_control(tbb::global_control::max_allowed_parallelism, workers + 1);
	tbb_arena = new tbb::task_arena(workers, 0);
	tbb_arena->initialize();
}

static void tbb_submit(size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		tbb_arena->enqueue([i] { job_run(i); });
}

const struct contestant cxx_peers[] = {
	{ "asio", asio_start, asio_submit },
	{ "tbb", tbb_start, tbb_submit },
	{},
};
