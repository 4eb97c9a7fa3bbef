// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a program may rely on in GLib's pools, beyond what GLib's own tests check. */
#include "common.h"

#include <glib.h>

/* Not the number itself: GLib takes the pointer 1 for a marker of its own. */
#define ITEM(number) GINT_TO_POINTER('0' + (number))

static atomic_int nr_ran, nr_freed;
static sem_t ended;

static void push(GThreadPool *pool, int count)
{
	for (int i = 1; i <= count; i++)
		if (!g_thread_pool_push(pool, ITEM(i), NULL))
			abort();
}

static void gated(gpointer item, gpointer data)
{
	wait_at_gate();
	nr_ran++;
}

static void count_freed(gpointer item)
{
	nr_freed++;
}

TEST(without_a_limit_every_item_runs_at_once)
{
	GThreadPool *pool = g_thread_pool_new(gated, NULL, -1, FALSE, NULL);

	push(pool, 20);
	await_started(20);
	EXPECT_EQ(20, g_thread_pool_get_num_threads(pool));
	open_gate(20);
	g_thread_pool_free(pool, FALSE, TRUE);
	EXPECT_EQ(20, atomic_load(&nr_ran));
}

TEST(a_changed_limit_holds_for_the_items_that_wait)
{
	GThreadPool *pool = g_thread_pool_new(gated, NULL, 0, FALSE, NULL);

	push(pool, 10);
	EXPECT_EQ(10, g_thread_pool_unprocessed(pool));
	EXPECT_EQ(0, g_thread_pool_get_num_threads(pool));

	ASSERT_TRUE(g_thread_pool_set_max_threads(pool, 4, NULL));
	await_started(4);
	EXPECT_EQ(6, g_thread_pool_unprocessed(pool));

	ASSERT_TRUE(g_thread_pool_set_max_threads(pool, 1, NULL));
	open_gate(4);
	await_started(1);
	EXPECT_EQ(4, atomic_load(&nr_ran));
	EXPECT_EQ(5, g_thread_pool_unprocessed(pool));

	open_gate(6);
	g_thread_pool_free(pool, FALSE, TRUE);
	EXPECT_EQ(10, atomic_load(&nr_ran));
}

static char order[8];

static void note_order(gpointer item, gpointer data)
{
	check_worker();
	order[nr_ran] = GPOINTER_TO_INT(item);
	nr_ran++;
}

static gint odd_first(gconstpointer a, gconstpointer b, gpointer data)
{
	return GPOINTER_TO_INT(b) % 2 - GPOINTER_TO_INT(a) % 2;
}

TEST(items_run_sorted_with_equals_in_the_order_of_their_pushes)
{
	GThreadPool *pool = g_thread_pool_new(note_order, NULL, 0, FALSE, NULL);

	g_thread_pool_set_sort_function(pool, odd_first, NULL);
	push(pool, 6);
	EXPECT_TRUE(g_thread_pool_move_to_front(pool, ITEM(4)));
	EXPECT_FALSE(g_thread_pool_move_to_front(pool, ITEM(7)));
	ASSERT_TRUE(g_thread_pool_set_max_threads(pool, 1, NULL));
	g_thread_pool_free(pool, FALSE, TRUE);
	ASSERT_EQ(6, atomic_load(&nr_ran));
	EXPECT_STREQ("413526", order);
}

TEST(a_paused_pool_frees_its_items_before_the_call_returns)
{
	GThreadPool *pool = g_thread_pool_new_full(gated, NULL, count_freed, 0, FALSE, NULL);

	push(pool, 5);
	g_thread_pool_free(pool, TRUE, FALSE);
	EXPECT_EQ(5, atomic_load(&nr_freed));
	EXPECT_EQ(0, atomic_load(&nr_ran));
}

static GThreadPool *_Atomic doomed;

static void free_own_pool(gpointer item, gpointer data)
{
	if (item == ITEM(1)) {
		wait_at_gate();
		g_thread_pool_free(doomed, FALSE, FALSE);
	}
	if (++nr_ran == 3)
		sem_post(&ended);
}

TEST(an_item_may_free_its_pool_and_the_rest_still_run)
{
	sem_init(&ended, 0, 0);
	doomed = g_thread_pool_new_full(free_own_pool, NULL, count_freed, 1, FALSE, NULL);
	push(doomed, 3);
	open_gate(1);
	sem_wait(&ended);
	EXPECT_EQ(0, atomic_load(&nr_freed));
}

static void count_on_thread(gpointer item, gpointer data)
{
	static __thread int count;

	check_worker();
	nr_ran = has_creators_mask() ? ++count : -1;
	sem_post(&started);
}

TEST(an_exclusive_pool_keeps_its_thread_which_has_the_creators_signal_mask)
{
	GThreadPool *pool;

	set_creators_mask();
	pool = g_thread_pool_new(count_on_thread, NULL, 1, TRUE, NULL);
	EXPECT_EQ(1, g_thread_pool_get_num_threads(pool));
	for (int i = 0; i < 3; i++) {
		push(pool, 1);
		await_started(1);
		g_thread_pool_set_max_idle_time(1);
		g_thread_pool_stop_unused_threads();
	}
	EXPECT_EQ(0, g_thread_pool_get_num_unused_threads());
	g_thread_pool_free(pool, FALSE, TRUE);
	EXPECT_EQ(3, atomic_load(&nr_ran));
}

static void count_warning(const gchar *domain, GLogLevelFlags level, const gchar *text,
			  gpointer count)
{
	++*(int *)count;
}

TEST(a_wrong_call_gets_a_warning_and_changes_nothing)
{
	GThreadPool *pool = g_thread_pool_new(gated, NULL, 0, TRUE, NULL);
	int warnings = 0;

	g_log_set_handler("GLib", G_LOG_LEVEL_CRITICAL, count_warning, &warnings);
	EXPECT_EQ(NULL, g_thread_pool_new(gated, NULL, -1, TRUE, NULL));
	EXPECT_FALSE(g_thread_pool_set_max_threads(pool, -1, NULL));
	g_thread_pool_push(pool, NULL, NULL);
	push(pool, 1);
	g_thread_pool_free(pool, FALSE, TRUE);
	EXPECT_EQ(4, warnings);
	EXPECT_EQ(1, g_thread_pool_unprocessed(pool));
	g_thread_pool_free(pool, TRUE, TRUE);
}

TEST_HARNESS_MAIN
