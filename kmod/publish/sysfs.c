// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* /sys/class/kpool/NAME/ */
#include <linux/sysfs.h>

#include "executor/core/deadline.h"
#include "executor/settings/config.h"
#include "listing.h"

/* No counter is narrower than 4 bytes. */
#define MAX_FIGURES (sizeof(struct kpool_stats) / sizeof(u32))

/* Filled in from the two tables, so that a file's index is its counter's, or its key. */
static struct device_attribute figure_files[MAX_FIGURES];
static struct device_attribute setting_files[KPOOL_NR_KEYS];

/* The pool at one moment. */
struct reading {
	struct kpool_stats stats;
	struct kpool_values settings;
};

static struct target *target_of(struct device *dev)
{
	return &container_of(dev, struct listing, dev)->target;
}

static void take_reading(struct device *dev, struct reading *now)
{
	target_of(dev)->ops->query(target_of(dev), &now->stats, &now->settings);
}

static ssize_t figure_show(struct device *dev, struct device_attribute *file, char *buf)
{
	const struct kpool_counter *counter = kpool_counter_at(file - figure_files);
	struct reading now;

	take_reading(dev, &now);
	return sysfs_emit(buf, "%llu\n",
			  kpool_counter_read(counter, &now.stats, sizeof(now.stats)));
}

static ssize_t state_show(struct device *dev, struct device_attribute *file, char *buf)
{
	struct reading now;

	take_reading(dev, &now);
	return sysfs_emit(buf, "%s\n", kpool_state_name(now.stats.state));
}
static DEVICE_ATTR_RO(state);

static ssize_t limit_reason_show(struct device *dev, struct device_attribute *file, char *buf)
{
	struct reading now;

	take_reading(dev, &now);
	return sysfs_emit(buf, "%s\n",
			  kpool_limit_reason_name(now.stats.limit_reason) ?: "unknown");
}
static DEVICE_ATTR_RO(limit_reason);

/* The open incidents. Pollers are woken for every event. */
static ssize_t alerts_show(struct device *dev, struct device_attribute *file, char *buf)
{
	struct reading now;
	unsigned int kind;
	int length = 0;

	take_reading(dev, &now);
	for (kind = 0; kind < KPOOL_NR_EVENT_KINDS; kind++) {
		if (now.stats.alerts & BIT(kind))
			length += sysfs_emit_at(buf, length, "%s%s", length ? " " : "",
						kpool_event_name(kind));
	}
	return length + sysfs_emit_at(buf, length, "\n");
}
static DEVICE_ATTR_RO(alerts);

static ssize_t setting_show(struct device *dev, struct device_attribute *file, char *buf)
{
	enum kpool_key key = file - setting_files;
	char text[VALUE_TEXT_SIZE];
	struct reading now;

	take_reading(dev, &now);
	format_value(key, now.settings.value[key], text, sizeof(text));
	return sysfs_emit(buf, "%s\n", text);
}

/* The write returns when the workers that it calls for are there, if that is soon. */
static noinline int apply(struct device *dev, const struct kpool_config *config, u64 fields)
{
	struct target *target = target_of(dev);
	struct kpool_values values;
	struct kpool_actor actor;
	int err;

	actor_from_current(&actor);
	config_to_values(config, fields, &values);
	err = target->ops->reconfigure(target, &values, &actor, NULL);
	if (!err)
		target->ops->wait(target, KPOOL_WAIT_STARTED, deadline_after(NSEC_PER_SEC));
	return err;
}

static ssize_t setting_store(struct device *dev, struct device_attribute *file, const char *buf,
			     size_t count)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	int key;

	if (strlen(buf) != count)
		return -EBADMSG;
	key = kpool_config_parse(&config, file->attr.name, buf, NULL);
	if (key < 0)
		return key;
	return apply(dev, &config, BIT_ULL(key)) ?: (ssize_t)count;
}

static ssize_t sizes_show(struct device *dev, struct device_attribute *file, char *buf)
{
	struct reading now;

	take_reading(dev, &now);
	return sysfs_emit(buf, "%u %u\n", now.stats.core_size, now.stats.max_size);
}

static ssize_t sizes_store(struct device *dev, struct device_attribute *file, const char *buf,
			   size_t count)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	char text[2 * VALUE_TEXT_SIZE];
	char *rest = text;
	int ret;

	if (strlen(buf) != count || strscpy(text, skip_spaces(buf), sizeof(text)) < 0)
		return -EBADMSG;

	ret = kpool_config_parse(&config, "core_size", strsep(&rest, " \t"), NULL);
	if (ret >= 0)
		ret = kpool_config_parse(&config, "max_size", rest ?: "", NULL);
	if (ret >= 0)
		ret = apply(dev, &config, KPOOL_FIELD(CORE_SIZE) | KPOOL_FIELD(MAX_SIZE));
	return ret ?: (ssize_t)count;
}
static DEVICE_ATTR_RW(sizes);

static struct attribute *word_list[] = { &dev_attr_state.attr, &dev_attr_limit_reason.attr,
					 &dev_attr_alerts.attr, NULL };
static struct attribute *figure_list[ARRAY_SIZE(figure_files) + 1];
static struct attribute *setting_list[ARRAY_SIZE(setting_files) + 2] = { &dev_attr_sizes.attr };
static const struct attribute_group word_group = { .attrs = word_list };
static const struct attribute_group figure_group = { .attrs = figure_list };
static const struct attribute_group setting_group = { .attrs = setting_list };
static const struct attribute_group *groups[] = { &word_group, &figure_group, &setting_group,
						  NULL };

static struct class kpool_class = {
	.name = "kpool",
	.dev_groups = groups,
};

/* Only the settings: whoever owned uevent could feed events to root's udev. */
int sysfs_give_settings(struct listing *listing, kuid_t uid, kgid_t gid)
{
	return sysfs_group_change_owner(&listing->dev.kobj, &setting_group, uid, gid);
}

int sysfs_publish(struct listing *listing, const char *name)
{
	struct device *dev = &listing->dev;
	int err;

	dev->class = &kpool_class;
	device_set_pm_not_required(dev);
	err = dev_set_name(dev, "%s", name);
	if (!err)
		err = device_add(dev);
	if (err)
		return err;

	err = sysfs_give_settings(listing, listing->creator->uid, listing->creator->gid);
	if (err) {
		device_del(dev);
		return err;
	}
	/* Pairs with notify_pollers(). */
	smp_store_release(&listing->state_file.node, sysfs_get_dirent(dev->kobj.sd, "state"));
	/* Likewise. */
	smp_store_release(&listing->alerts_file.node, sysfs_get_dirent(dev->kobj.sd, "alerts"));
	return 0;
}

static struct attribute *make_file(struct device_attribute *file, const char *name, bool setting)
{
	sysfs_attr_init(&file->attr);
	file->attr.name = name;
	file->attr.mode = setting ? 0644 : 0444;
	file->show = setting ? setting_show : figure_show;
	file->store = setting ? setting_store : NULL;
	return &file->attr;
}

int kpool_class_init(void)
{
	size_t i;

	for (i = 0; kpool_counter_at(i); i++)
		figure_list[i] = make_file(&figure_files[i], kpool_counter_at(i)->name, false);
	for (i = 0; i < ARRAY_SIZE(setting_files); i++)
		setting_list[i + 1] = make_file(&setting_files[i], kpool_key_name(i), true);
	return class_register(&kpool_class);
}

void kpool_class_exit(void)
{
	class_unregister(&kpool_class);
}
