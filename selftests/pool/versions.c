// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Programs whose structs are older or newer than the library's. */
#include <sys/mman.h>

#include "observed.h"
#include "suite.h"

#define OLD_CONFIG_SIZE (offsetof(struct kpool_config, cpus_size) + sizeof(size_t))
#define OLD_WORKER_SIZE offsetof(struct kpool_worker, run)
#define OLD_NR_KEYS (KPOOL_KEY_SPIN + 1)
#define OLD_FIELDS ((1ULL << OLD_NR_KEYS) - 1)

POOL_FIXTURE(versions);

/* The byte after it faults. */
static void *fenced(size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE), room = (size / page + 1) * page;
	char *memory = mmap(NULL, room + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED || mprotect(memory, room, PROT_READ | PROT_WRITE))
		die("no memory");
	return memset(memory + room - size, 0xff, size);
}

static struct kpool_config *config_of_size(size_t size)
{
	struct kpool_config *config = fenced(size);

	if (kpool_config_init(config, size))
		die("a size of %zu was refused", size);
	return config;
}

static bool is_zero(const void *start, size_t size)
{
	const char *bytes = start;

	return !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);
}

TEST_F(versions, an_old_configuration_works_in_every_call)
{
	struct kpool_config *config = config_of_size(OLD_CONFIG_SIZE);
	struct kpool_config *read = config_of_size(OLD_CONFIG_SIZE);
	struct kpool_info info;
	struct kpool *pool;
	char text[32];

	ASSERT_EQ(0, kpool_preset(config, KPOOL_PRESET_FIXED, 3));
	ASSERT_EQ(KPOOL_KEY_SPIN, kpool_config_parse(config, "spin_ms", "1us", NULL));
	ASSERT_EQ(0, kpool_config_check(config, NULL));
	pool = create(config);
	EXPECT_EQ(60 * SECOND, config_of(pool).alert_stuck_ns);

	ASSERT_EQ(0, set_text(pool, "alert_stuck_ms", "7"));
	ASSERT_EQ(0, kpool_config_set(config, KPOOL_KEY_MAX_SIZE, 5));
	ASSERT_EQ(0, kpool_reconfigure(pool, config, OLD_FIELDS, NULL));
	EXPECT_EQ(7 * MS, config_of(pool).alert_stuck_ns);

	ASSERT_EQ(0, kpool_get_config(pool, read));
	EXPECT_EQ(5, kpool_config_get(read, KPOOL_KEY_MAX_SIZE));
	kpool_config_format(read, KPOOL_KEY_SPIN, text, sizeof(text));
	EXPECT_STREQ("0.001", text);

	ASSERT_EQ(0, kpool_get_info(pool, &info));
	EXPECT_EQ(0, kpool_check_rules(&info, read, config, NULL));
	config->reject = KPOOL_REJECT_BLOCK;
	EXPECT_EQ(-EPERM, kpool_check_rules(&info, read, config, NULL));
}

TEST_F(versions, an_old_program_knows_no_newer_key)
{
	struct kpool_config *config = config_of_size(OLD_CONFIG_SIZE);
	struct kpool *pool = make_pool(1, 1, 1);
	char text[32];

	for (int key = OLD_NR_KEYS; key < KPOOL_NR_KEYS; key++) {
		EXPECT_NULL((kpool_key_name)(key));
		EXPECT_EQ(-ENOENT, kpool_config_parse(config, kpool_key_name(key), "1", NULL));
		EXPECT_EQ(-ENOENT, kpool_config_set(config, key, 1));
		EXPECT_EQ(-ENOENT, kpool_config_get(config, key));
		EXPECT_EQ(-ENOENT, kpool_config_format(config, key, text, sizeof(text)));
		EXPECT_EQ(-EINVAL, kpool_reconfigure(pool, config, 1ULL << key, NULL));
	}
	EXPECT_EQ(-EINVAL, kpool_preset(config, KPOOL_PRESET_SERVER, 1));
}

TEST_F(versions, an_old_program_can_write_back_a_newer_choice)
{
	struct kpool_config *config = config_of_size(OLD_CONFIG_SIZE);
	struct kpool *pool = make_pool(1, 4, 8);

	ASSERT_EQ(0, kpool_set_growth(pool, KPOOL_GROW_ADAPTIVE));
	ASSERT_EQ(0, kpool_get_config(pool, config));
	ASSERT_EQ(0, kpool_reconfigure(pool, config, OLD_FIELDS, NULL));
	EXPECT_EQ(KPOOL_GROW_ADAPTIVE, config_of(pool).growth);
}

TEST_F(versions, a_newer_configuration_makes_a_pool_unless_it_asks_for_the_unknown)
{
	struct kpool_config *config = config_of_size(sizeof(*config) + 16);
	struct kpool_error why;
	struct kpool *pool;

	config->queue_capacity = 7;
	pool = create(config);
	EXPECT_EQ(7, stats(pool).queue_capacity);

	((char *)config)[config->size - 1] = 1;
	EXPECT_EQ(-E2BIG, kpool_config_check(config, &why));
	EXPECT_NE(NULL, strstr(why.text, kpool_version()));
	EXPECT_EQ(0, kpool_reconfigure(pool, config, KPOOL_FIELD(QUEUE_CAPACITY), NULL));
	EXPECT_EQ(0, kpool_get_config(pool, config));
	EXPECT_EQ(1, ((char *)config)[config->size - 1]);
}

TEST_F(versions, a_size_that_no_version_has_is_refused)
{
	static const size_t sizes[] = {
		0, 8, OLD_CONFIG_SIZE - 8, OLD_CONFIG_SIZE + 1, 1 << 16, -8
	};
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool *pool = make_pool(1, 1, 1);
	struct kpool_worker worker;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		config.size = sizes[i];
		EXPECT_EQ(-EMSGSIZE, kpool_config_init(&config, sizes[i]));
		EXPECT_EQ(-EMSGSIZE, kpool_config_check(&config, NULL));
		EXPECT_EQ(-EMSGSIZE, kpool_get_config(pool, &config));
		EXPECT_EQ(-EMSGSIZE, kpool_get_record(pool, KPOOL_RECORD_LABEL, 0, NULL, sizes[i]));
	}
	EXPECT_EQ(-EINVAL, kpool_get_record(pool, 99, 0, &worker, sizeof(worker)));
}

TEST_F(versions, workers_come_in_the_size_of_their_reader)
{
	static const size_t sizes[] = { OLD_WORKER_SIZE, OLD_WORKER_SIZE + 8,
					sizeof(struct kpool_worker) + 24 };
	struct kpool *pool = make_named(2, 2, 8), *outside = open_from_outside(pool);
	struct probe *second;
	struct kpool_worker seen;
	char *records;

	occupy(pool, 1);
	second = start(pool, labelled(gate(), "second"));
	for (size_t i = 0; i < 2 * ARRAY_SIZE(sizes); i++) {
		size_t size = sizes[i / 2];

		records = fenced(2 * size);
		ASSERT_EQ(2, kpool_get_records(i % 2 ? outside : pool, KPOOL_RECORD_WORKER, 0,
					       records, size, 2));
		memcpy(&seen, records + size, OLD_WORKER_SIZE);
		EXPECT_EQ(second->run_tid, seen.tid);
		EXPECT_STREQ("second", seen.label);
		if (size > sizeof(seen))
			EXPECT_TRUE(is_zero(records + size + sizeof(seen), size - sizeof(seen)));
	}
	EXPECT_EQ(2, (kpool_get_workers)(outside, 0, fenced(2 * OLD_WORKER_SIZE), 2));
	kpool_destroy(outside);
}

TEST_F(versions, what_a_newer_record_adds_is_zero)
{
	static const size_t sizes[] = {
		[KPOOL_RECORD_INFO] = sizeof(struct kpool_info),
		[KPOOL_RECORD_LABEL] = sizeof(struct kpool_label),
		[KPOOL_RECORD_WORKER] = sizeof(struct kpool_worker),
		[KPOOL_RECORD_EVENT] = sizeof(struct kpool_event),
		[KPOOL_RECORD_STATS] = sizeof(struct kpool_stats),
	};
	struct kpool *pool = make_named(1, 1, 8), *outside = open_from_outside(pool);

	occupy(pool, 1);
	ASSERT_EQ(0, kpool_resize(pool, 1, 2));
	for (size_t kind = 0; kind < ARRAY_SIZE(sizes); kind++) {
		char *record = fenced(sizes[kind] + 64);

		ASSERT_EQ(0, kpool_get_record(outside, kind, 0, record, sizes[kind] + 64));
		EXPECT_FALSE(is_zero(record, sizes[kind]));
		EXPECT_TRUE(is_zero(record + sizes[kind], 64));
	}
	kpool_destroy(outside);
}

/* Whether an outsider may turn @key on. */
static bool allows(struct kpool_config config, const char *key)
{
	struct kpool *pool = create(&config), *outside = open_from_outside(pool);
	int err = set_text(outside, key, "1");

	if (err && (err != -EPERM || !strstr(last_refusal.text, key)))
		die("%s gave %d: %s", key, err, last_refusal.text);
	kpool_destroy(outside);
	kpool_destroy(disown(pool));
	return !err;
}

TEST_F(versions, a_lock_on_every_old_setting_locks_the_new_ones)
{
	struct kpool_config config = named(1, 2, 8);

	for (int key = OLD_NR_KEYS; key < KPOOL_NR_KEYS; key++) {
		config.locked = 0;
		EXPECT_TRUE(allows(config, kpool_key_name(key)));
		config.locked = OLD_FIELDS;
		EXPECT_FALSE(allows(config, kpool_key_name(key)));
	}
}

TEST_F(versions, a_new_setting_cannot_break_an_order_or_a_timeout_that_the_creator_fixed)
{
	static const struct {
		struct kpool_bound bound;
		bool allowed;
	} cases[] = {
		{ { KPOOL_KEY_MAX_SIZE, 1, 1 }, false },
		{ { KPOOL_KEY_MAX_SIZE, 1, 64 }, true },
		{ { KPOOL_KEY_QUEUE_TIMEOUT, 0, 0 }, false },
		{ { KPOOL_KEY_QUEUE_TIMEOUT, SECOND, KPOOL_FOREVER }, false },
	};
	struct kpool_config config = named(1, 1, 8);

	config.nr_bounds = 1;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		config.bounds = &cases[i].bound;
		EXPECT_EQ(cases[i].allowed, allows(config, "shed"));
		EXPECT_EQ(cases[i].allowed, allows(config, "fair"));
	}

	config.bounds = &(struct kpool_bound){ KPOOL_KEY_SHED, 0, 1 };
	ASSERT_EQ(0, kpool_preset(&config, KPOOL_PRESET_SINGLE, 0));
	config.locked &= OLD_FIELDS;
	EXPECT_FALSE(allows(config, "fair"));
	EXPECT_TRUE(allows(config, "shed"));
}

TEST(the_version_is_that_of_the_headers)
{
	char expected[32];

	snprintf(expected, sizeof(expected), "%d.%d.%d", KPOOL_VERSION_MAJOR, KPOOL_VERSION_MINOR,
		 KPOOL_VERSION_PATCH);
	EXPECT_STREQ(expected, kpool_version());
}

TEST(each_figure_of_a_snapshot_is_in_the_table_of_counters_once)
{
	struct kpool_stats covered = { .alerts = ~0U, .limit_reason = ~0U };
	const struct kpool_counter *counter;

	for (unsigned int i = 0; (counter = kpool_counter_at(i)); i++) {
		EXPECT_EQ(0, kpool_counter_read(counter, &covered, sizeof(covered)));
		memset((char *)&covered + counter->offset, 0xff, counter->size);
		EXPECT_EQ(UINT64_MAX >> (64 - 8 * counter->size),
			  kpool_counter_read(counter, &covered, sizeof(covered)));
		EXPECT_EQ(0, kpool_counter_read(counter, &covered, counter->offset));
	}
	for (size_t i = offsetof(struct kpool_stats, pool_size);
	     i < offsetof(struct kpool_stats, reserved); i++)
		ASSERT_EQ(0, memcmp("\xff", (char *)&covered + i, 1));
}

TEST_HARNESS_MAIN
