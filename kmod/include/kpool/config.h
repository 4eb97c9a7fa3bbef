/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Settings. Include <kpool.h> in a program and <linux/kpool.h> in a module. */
#ifndef KPOOL_CONFIG_H
#define KPOOL_CONFIG_H

struct kpool;
struct kpool_task;

/**
 * struct kpool_hooks - Calls into the pool's owner. All are optional.
 * @before: On the thread that runs a task, before its run.
 * @after: After its run and before its done. A task without a done may have
 *	freed itself by then.
 * @worker_start: On a new worker. A negative errno fails the start, which the
 *	pool retries while tasks wait. What it stores in *slot is that worker's
 *	kpool_worker_data().
 * @worker_stop: On a worker that started, as its last act.
 * @rejected: Replaces the -EBUSY of KPOOL_REJECT_ABORT. The task is no longer
 *	held, and the submit returns what this returns. With 0 the hook takes on
 *	the task, and has to see that its done is called.
 * @state_changed: For each state after RUNNING that the pool enters, in order.
 * @shutdown: Once, when the pool leaves RUNNING.
 * @terminated: Once, in TIDYING.
 * @alert: For each event, in order. The pool does not wait for this hook: if it
 *	falls KPOOL_EVENTS_KEPT behind, it misses the oldest.
 * @reserved: Zero.
 *
 * The last four run on the pool's service thread. No hook runs under a lock
 * of the pool, so each may call it. @data is the configuration's hook_data.
 */
struct kpool_hooks {
	void (*before)(struct kpool_task *task, void *data);
	void (*after)(struct kpool_task *task, int result, void *data);
	int (*worker_start)(void **slot, void *data);
	void (*worker_stop)(void *slot, void *data);
	int (*rejected)(struct kpool *pool, struct kpool_task *task, void *data);
	void (*state_changed)(struct kpool *pool, enum kpool_state state, void *data);
	void (*shutdown)(struct kpool *pool, void *data);
	void (*terminated)(struct kpool *pool, void *data);
	void (*alert)(struct kpool *pool, const struct kpool_event *event, void *data);
	void *reserved[3];
};

/**
 * struct kpool_bound - The values that others may give a setting.
 * @key: The setting.
 * @least: In the unit of its member in struct kpool_config.
 * @most: Likewise.
 */
struct kpool_bound {
	enum kpool_key key;
	int64_t least;
	int64_t most;
};

/* As a core or maximum size: the usable CPUs, moved as far as the other size needs. */
#define KPOOL_DEFAULT_SIZE 0xdefa0175U

/**
 * struct kpool_config - How a pool behaves. Start from KPOOL_CONFIG_INIT or a preset.
 * @size: Of this struct, as the caller was compiled.
 * @name: Publishes the pool to operators: up to 63 of A-Z a-z 0-9 _ . -, not
 *	starting with a dot. Copied.
 * @core_size: Workers that stay when idle.
 * @max_size: Workers at most.
 * @queue_capacity: Waiting tasks at most; 0 for direct hand-off, or KPOOL_UNBOUNDED.
 * @max_delayed: Scheduled tasks that are not due yet, at most.
 * @keep_alive_ns: A worker beyond the core size retires after idling this long.
 * @block_timeout_ns: How long KPOOL_REJECT_BLOCK waits.
 * @queue_timeout_ns: A task that waited this long ends with -ETIMEDOUT. 0: never.
 * @run_timeout_ns: A task that ran this long is interrupted. 0: never.
 * @reject: What a submit does when the pool is full.
 * @growth: When the pool goes beyond its core size.
 * @core_timeout: Core workers retire too. Needs a keep-alive above 0.
 * @delayed_after_shutdown: kpool_shutdown() leaves delayed tasks to run.
 * @periodic_after_shutdown: kpool_shutdown() leaves periodic tasks to go on.
 * @alert_load: Alert when this percentage of max_size is active. 0: never.
 * @alert_fill: Alert when this percentage of a bounded queue is used. 0: never.
 * @alert_rejections: Alert at this many rejections in one burst. 0: never.
 * @alert_timeouts: Alert at this many queue and run timeouts in one burst. 0: never.
 * @alert_age_ns: Alert when a task has waited this long. 0: never.
 * @alert_calm_ns: An incident, or a burst, is over after this long without its cause.
 * @spin_ns: One idle worker polls for a task this long, at most 1 ms, before it
 *	sleeps. It trades a CPU for the time that a wake-up takes.
 * @locked: The KPOOL_FIELD()s that nobody outside may change. By default the
 *	rejection policy, since it decides what the creator's calls mean. In a
 *	module also whatever drops or interrupts tasks.
 * @bounds: Optional. Limits on what others may set. Copied.
 * @nr_bounds: Of @bounds.
 * @no_outside_stop: Nobody outside may shut the pool down.
 * @engine: Programs: whether the module publishes the pool, and runs its kthreads.
 *	AUTO uses it for a pool with a name or with kthreads, if it takes the pool.
 * @workers: Programs: whose threads run the tasks.
 * @hooks: Optional. Copied.
 * @hook_data: Passed to every hook.
 * @nice: Of the workers.
 * @interrupt_signal: Programs: if not 0, an interrupt also sends this signal,
 *	so that a blocked system call returns EINTR. SIGURG is a good choice.
 * @stack_size: Programs: of each worker, or 0 for the system's default. Large
 *	thread-locals get room on top of it.
 * @cpus: Optional. Where workers run: a cpu_set_t, or in a module a cpumask. Copied.
 * @cpus_size: Programs: the bytes in @cpus.
 * @outside_interrupt: Operators may interrupt one running task.
 * @freezable: Modules: no task starts while the system is suspended, as with WQ_FREEZABLE.
 * @shed: Under lasting overload the newest task goes first, and stale ones end
 *	with -ESTALE, so that the rest are answered quickly.
 * @fair: Tenants, or labels, share the workers' time and the queue's room equally.
 *	In a full queue, a task of the one that has the most makes way for another's.
 * @signal_mask: Programs: optional. The sigset_t that workers block, less the interrupt
 *	signal. Copied. By default they block all but faults, SIGPROF and SIGVTALRM.
 * @alert_stuck_ns: Alert when a task has run this long. 0: never.
 *
 * The members that have a key, in enum kpool_key, can change at any time.
 *
 * The struct grows at its end. Members that an older program lacks get their defaults,
 * and their keys are unknown to it. A newer program can make a pool if it leaves the
 * members that this version does not know at zero.
 */
struct kpool_config {
	size_t size;
	const char *name;

	unsigned int core_size;
	unsigned int max_size;
	unsigned int queue_capacity;
	unsigned int max_delayed;
	int64_t keep_alive_ns;
	int64_t block_timeout_ns;
	int64_t queue_timeout_ns;
	int64_t run_timeout_ns;
	enum kpool_reject reject;
	enum kpool_growth growth;
	bool core_timeout;
	bool delayed_after_shutdown;
	bool periodic_after_shutdown;
	unsigned int alert_load;
	unsigned int alert_fill;
	unsigned int alert_rejections;
	unsigned int alert_timeouts;
	int64_t alert_age_ns;
	int64_t alert_calm_ns;
	int64_t spin_ns;

	uint64_t locked;
	const struct kpool_bound *bounds;
	size_t nr_bounds;
	bool no_outside_stop;

	enum kpool_engine engine;
	enum kpool_workers workers;
	const struct kpool_hooks *hooks;
	void *hook_data;
	int nice;
	int interrupt_signal;
	size_t stack_size;
	const void *cpus;
	size_t cpus_size;

	/* Since 0.2. The last is 8 bytes wide, so that no later one lies in padding. */
	bool outside_interrupt;
	bool freezable;
	bool shed;
	bool fair;
	const void *signal_mask;
	int64_t alert_stuck_ns;
};

/* C++ has no designators before C++20, so every member is given, in order. */
#ifdef __cplusplus
#define KPOOL_MEMBER(member, value) (value)
#else
#define KPOOL_MEMBER(member, value) .member = (value)
#endif

/* clang-format off */
#define KPOOL_CONFIG_INIT { \
	KPOOL_MEMBER(size, sizeof(struct kpool_config)), \
	KPOOL_MEMBER(name, NULL), \
	KPOOL_MEMBER(core_size, KPOOL_DEFAULT_SIZE), \
	KPOOL_MEMBER(max_size, KPOOL_DEFAULT_SIZE), \
	KPOOL_MEMBER(queue_capacity, 4096), \
	KPOOL_MEMBER(max_delayed, 1 << 20), \
	KPOOL_MEMBER(keep_alive_ns, 60000000000LL), \
	KPOOL_MEMBER(block_timeout_ns, KPOOL_FOREVER), \
	KPOOL_MEMBER(queue_timeout_ns, 0), \
	KPOOL_MEMBER(run_timeout_ns, 0), \
	KPOOL_MEMBER(reject, KPOOL_REJECT_ABORT), \
	KPOOL_MEMBER(growth, KPOOL_GROW_QUEUE_FULL), \
	KPOOL_MEMBER(core_timeout, false), \
	KPOOL_MEMBER(delayed_after_shutdown, true), \
	KPOOL_MEMBER(periodic_after_shutdown, false), \
	KPOOL_MEMBER(alert_load, 0), \
	KPOOL_MEMBER(alert_fill, 80), \
	KPOOL_MEMBER(alert_rejections, 1), \
	KPOOL_MEMBER(alert_timeouts, 1), \
	KPOOL_MEMBER(alert_age_ns, 5000000000LL), \
	KPOOL_MEMBER(alert_calm_ns, 5000000000LL), \
	KPOOL_MEMBER(spin_ns, 0), \
	KPOOL_MEMBER(locked, KPOOL_DEFAULT_LOCKED), \
	KPOOL_MEMBER(bounds, NULL), \
	KPOOL_MEMBER(nr_bounds, 0), \
	KPOOL_MEMBER(no_outside_stop, false), \
	KPOOL_MEMBER(engine, KPOOL_ENGINE_AUTO), \
	KPOOL_MEMBER(workers, KPOOL_WORKERS_PROCESS), \
	KPOOL_MEMBER(hooks, NULL), \
	KPOOL_MEMBER(hook_data, NULL), \
	KPOOL_MEMBER(nice, KPOOL_INHERIT_NICE), \
	KPOOL_MEMBER(interrupt_signal, 0), \
	KPOOL_MEMBER(stack_size, 0), \
	KPOOL_MEMBER(cpus, NULL), \
	KPOOL_MEMBER(cpus_size, 0), \
	KPOOL_MEMBER(outside_interrupt, false), \
	KPOOL_MEMBER(freezable, false), \
	KPOOL_MEMBER(shed, false), \
	KPOOL_MEMBER(fair, false), \
	KPOOL_MEMBER(signal_mask, NULL), \
	KPOOL_MEMBER(alert_stuck_ns, 60000000000LL), \
}
/* clang-format on */

/**
 * kpool_config_init() - Give a configuration the defaults, without KPOOL_CONFIG_INIT.
 * @config: Receives them.
 * @size: Of struct kpool_config, as the caller declares it.
 *
 * For bindings from languages that cannot expand a C macro.
 *
 * Return: 0, or -EMSGSIZE for a size that no version of the struct can have.
 */
int kpool_config_init(struct kpool_config *config, size_t size);

enum kpool_preset {
	KPOOL_PRESET_FIXED, /* that many workers, and a queue of 4,096 */
	KPOOL_PRESET_CACHED, /* up to that many (256), started on demand and retired when idle */
	KPOOL_PRESET_SINGLE, /* one worker, locked: tasks run one at a time, in order */
	KPOOL_PRESET_LATENCY_FIRST, /* direct hand-off to that many, growing to 4 times as many */
	KPOOL_PRESET_THROUGHPUT_FIRST, /* that many behind a queue of 65,536; submits block */
	KPOOL_PRESET_SERVER, /* from that many to 256 or more; adaptive, shed and fair */
};

/**
 * kpool_preset() - Set the sizes, the queue and the policy for a common use.
 * @config: Initialised; its other members stay.
 * @preset: The use.
 * @workers: What the preset calls "that many", or 0 for the usable CPUs.
 *
 * Return: 0 or -EINVAL.
 */
int kpool_preset(struct kpool_config *config, enum kpool_preset preset, unsigned int workers);

/**
 * kpool_config_check() - Find what kpool_create() would say about the settings.
 * @config: To check.
 * @why: Optional. Receives the reason.
 *
 * Return: 0; -EINVAL for values that contradict each other or mean nothing;
 * -ERANGE for a size of 0 or past its limit; -EILSEQ or -ENAMETOOLONG for the
 * name; -EMSGSIZE if @config did not start from KPOOL_CONFIG_INIT; -E2BIG if it
 * sets a member that this version does not know.
 */
int kpool_config_check(const struct kpool_config *config, struct kpool_error *why);

/**
 * kpool_key_name() - Name a setting as sysfs does.
 * @key: The setting.
 *
 * Return: The name, or NULL for an unknown key.
 */
const char *kpool_key_name(enum kpool_key key);

/**
 * kpool_key_name_sized() - Name a setting, if a configuration of some size holds it.
 * @key: The setting.
 * @size: Of struct kpool_config, as the caller declares it.
 *
 * kpool_key_name() is a macro for this. The function of that name knows the keys of 0.1.
 *
 * Return: As kpool_key_name().
 */
const char *kpool_key_name_sized(enum kpool_key key, size_t size);
#define kpool_key_name(key) kpool_key_name_sized(key, sizeof(struct kpool_config))

/**
 * kpool_config_parse() - Set one setting from text, as a person would type it.
 * @config: Receives the value.
 * @name: The setting's name in sysfs, in any letter case.
 * @text: A number, a word, or a time: milliseconds, or a number with a unit
 *	(ns, us, ms, s, min, h). A count may end in k, M or G, which are powers
 *	of 1,000, and a percentage in %. Where 0 turns a setting off, so does
 *	"off". Letter case and surrounding space are ignored.
 * @why: Optional. Receives the reason for a failure.
 *
 * Return: The enum kpool_key that was set, -ENOENT for an unknown name,
 * -EBADMSG for malformed text, or -ERANGE.
 */
int kpool_config_parse(struct kpool_config *config, const char *name, const char *text,
		       struct kpool_error *why);

/**
 * kpool_config_format() - Write one setting as text that kpool_config_parse() reads back.
 * @config: Holds the value.
 * @key: The setting.
 * @text: Receives it; 32 bytes always suffice.
 * @size: Of @text.
 *
 * Return: As snprintf(), or -ENOENT for an unknown key.
 */
int kpool_config_format(const struct kpool_config *config, enum kpool_key key, char *text,
			size_t size);

/**
 * kpool_config_set() - Set one setting from a number, as struct kpool_values holds it.
 * @config: Receives the value.
 * @key: The setting.
 * @value: In the unit of its member.
 *
 * Return: 0, -ENOENT for an unknown key, -EINVAL or -ERANGE.
 */
int kpool_config_set(struct kpool_config *config, enum kpool_key key, int64_t value);

/**
 * kpool_config_get() - Read one setting as a number.
 * @config: Holds the value.
 * @key: The setting.
 *
 * Return: The value, in the unit of its member, or -ENOENT for an unknown key.
 */
int64_t kpool_config_get(const struct kpool_config *config, enum kpool_key key);

/**
 * kpool_state_name() - Name a state as sysfs does.
 * @state: The state.
 *
 * Return: "RUNNING" and so on, or NULL for an unknown state.
 */
const char *kpool_state_name(enum kpool_state state);

/* Of these headers. */
#define KPOOL_VERSION_MAJOR 0
#define KPOOL_VERSION_MINOR 2
#define KPOOL_VERSION_PATCH 0

/**
 * kpool_version() - Find which version of the library, or of the module, is running.
 *
 * Return: "MAJOR.MINOR.PATCH".
 */
const char *kpool_version(void);

#endif
