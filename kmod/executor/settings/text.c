// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Settings and states as people type and read them. */
#include "config.h"
#include "executor/core/deadline.h"

#define WORD_SIZE 48

/* What may follow a number. Each list ends with a NULL name. */
struct unit {
	const char *name;
	s64 factor;
};

static const struct unit time_units[] = {
	{ "", NSEC_PER_MSEC },
	{ "ns", 1 },
	{ "us", NSEC_PER_USEC },
	{ "ms", NSEC_PER_MSEC },
	{ "s", NSEC_PER_SEC },
	{ "min", 60 * (s64)NSEC_PER_SEC },
	{ "h", 3600 * (s64)NSEC_PER_SEC },
	{},
};

static const struct unit count_units[] = {
	{ "", 1 }, { "k", 1000 }, { "m", 1000000 }, { "g", 1000000000 }, {},
};

static const struct unit percent_units[] = { { "", 1 }, { "%", 1 }, {} };

/* The odd ones are true. */
static const char *const flag_words[] = { "0", "1", "no", "yes", "off", "on", "false", "true" };

static bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* Trims, folds case and reads '-' as '_', whatever the locale. False if too long. */
static bool normalise(const char *text, char word[WORD_SIZE])
{
	size_t length, i;

	while (is_space(*text))
		text++;
	for (length = strlen(text); length && is_space(text[length - 1]);)
		length--;
	if (length >= WORD_SIZE)
		return false;

	for (i = 0; i < length; i++) {
		char c = text[i];

		word[i] = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c == '-' ? '_' : c);
	}
	word[length] = '\0';
	return true;
}

static s64 find_word(const char *word, const char *const *words, size_t count)
{
	size_t i;

	for (i = 0; i < count; i++) {
		if (!strcmp(word, words[i]))
			return (s64)i;
	}
	return -1;
}

static s64 scale(s64 value, s64 factor)
{
	s64 product;

	return __builtin_mul_overflow(value, factor, &product) ? KPOOL_FOREVER : product;
}

/* Saturates. Returns -1 if there is no digit. */
static s64 read_digits(const char **text)
{
	s64 value = is_digit(**text) ? 0 : -1;

	for (; is_digit(**text); (*text)++)
		value = time_add(scale(value, 10), **text - '0');
	return value;
}

/* Rounds up, so that a tiny timeout does not become 0, which turns it off. */
static s64 fraction_of(s64 unit, const char *digits, const char *end, bool *exact)
{
	s64 part = 0;

	while (end > digits) {
		s64 tenfold = part + (*--end - '0') * unit;

		part = div64_s64(tenfold + 9, 10);
		*exact &= part * 10 == tenfold;
	}
	return part;
}

/* Only a time is rounded: any other number has to come out whole, as 1.5k does. */
static s64 parse_number(const char *word, const struct unit *unit, bool round_up)
{
	const char *fraction = NULL, *fraction_end = NULL;
	s64 whole = read_digits(&word), part;
	bool exact = true;

	if (whole < 0)
		return -1;
	if (*word == '.') {
		fraction = ++word;
		if (read_digits(&word) < 0)
			return -1;
		fraction_end = word;
	}
	while (is_space(*word))
		word++;

	while (unit->name && strcmp(word, unit->name) != 0)
		unit++;
	if (!unit->name)
		return -1;
	part = fraction_of(unit->factor, fraction, fraction_end, &exact);
	return exact || round_up ? time_add(scale(whole, unit->factor), part) : -1;
}

/* Returns -1 for malformed text. */
static s64 parse_value(const struct setting *setting, const char *word)
{
	s64 value;

	if (setting->may_be_off && !strcmp(word, "off"))
		return 0;

	switch (setting->type) {
	case SETTING_TIME:
		return strcmp(word, "forever") ? parse_number(word, time_units, true) :
						 KPOOL_FOREVER;
	case SETTING_CHOICE:
		return find_word(word, setting->choices, setting->max + 1);
	case SETTING_FLAG:
		value = find_word(word, flag_words, ARRAY_SIZE(flag_words));
		return value < 0 ? value : value & 1;
	case SETTING_PERCENT:
		return parse_number(word, percent_units, false);
	case SETTING_CAPACITY:
		if (!strcmp(word, "unbounded") || !strcmp(word, "inf"))
			return KPOOL_UNBOUNDED;
		break;
	case SETTING_COUNT:
		break;
	}
	return parse_number(word, count_units, false);
}

/* The text is not quoted back: it may hold anything. */
static int explain_syntax(const struct setting *setting, struct kpool_error *why)
{
	static const char *const syntax[] = {
		[SETTING_COUNT] = "a whole number such as 8 or 100k",
		[SETTING_PERCENT] = "a whole percentage such as 90%",
		[SETTING_CAPACITY] = "a whole number such as 64 or 100k, or 'unbounded'",
		[SETTING_TIME] = "milliseconds, a time such as 500us or 2s, or 'forever'",
		[SETTING_FLAG] = "0 or 1, no or yes, off or on",
		[SETTING_CHOICE] = "one of:",
	};
	s64 i;

	explain(why, 0, "%s takes %s%s", setting->name, setting->may_be_off ? "'off' or " : "",
		syntax[setting->type]);
	for (i = 0; why && setting->choices && i <= setting->max; i++) {
		size_t used = strlen(why->text);

		snprintf(why->text + used, sizeof(why->text) - used, " %s", setting->choices[i]);
	}
	return -EBADMSG;
}

static int find_key(const char *name)
{
	char word[WORD_SIZE];
	int key;

	if (!normalise(name, word))
		return -ENOENT;
	for (key = 0; key < KPOOL_NR_KEYS; key++) {
		if (!strcmp(word, settings[key].name))
			return key;
	}
	return -ENOENT;
}

int kpool_config_parse(struct kpool_config *config, const char *name, const char *text,
		       struct kpool_error *why)
{
	int key = find_key(name);
	char word[WORD_SIZE];
	s64 value;
	int err;

	if (!config_has(config, key))
		return explain(why, -ENOENT, "there is no such setting");

	value = normalise(text, word) ? parse_value(&settings[key], word) : -1;
	if (value < 0)
		return explain_syntax(&settings[key], why);
	err = config_put(config, key, value, why);
	return err ? err : key;
}
PORT_EXPORT(kpool_config_parse);

static int format_time(s64 ns, char *text, size_t size)
{
	s64 ms = div64_s64(ns, NSEC_PER_MSEC);
	int fraction = (int)(ns - ms * NSEC_PER_MSEC);
	int digits = 6;

	if (ns == KPOOL_FOREVER)
		return snprintf(text, size, "forever");
	if (fraction <= 0)
		return snprintf(text, size, "%lld", ms);

	for (; fraction % 10 == 0; digits--)
		fraction /= 10;
	return snprintf(text, size, "%lld.%0*d", ms, digits, fraction);
}

int format_value(enum kpool_key key, s64 value, char *text, size_t size)
{
	const struct setting *setting = &settings[key];

	if (setting->type == SETTING_TIME)
		return format_time(value, text, size);
	if (setting->type == SETTING_CHOICE && value >= 0 && value <= setting->max)
		return snprintf(text, size, "%s", setting->choices[value]);
	if (setting->type == SETTING_CAPACITY && value == KPOOL_UNBOUNDED)
		return snprintf(text, size, "unbounded");
	return snprintf(text, size, "%lld", value);
}

int kpool_config_format(const struct kpool_config *config, enum kpool_key key, char *text,
			size_t size)
{
	return config_has(config, key) ? format_value(key, config_get(config, key), text, size) :
					 -ENOENT;
}
PORT_EXPORT(kpool_config_format);

const char *kpool_key_name_sized(enum kpool_key key, size_t size)
{
	return has_key(config_fields(size), key) ? settings[key].name : NULL;
}
PORT_EXPORT(kpool_key_name_sized);

/* For callers that pass no size. */
#undef kpool_key_name
const char *kpool_key_name(enum kpool_key key)
{
	return kpool_key_name_sized(key, CONFIG_FIRST_SIZE);
}
PORT_EXPORT(kpool_key_name);

#define TEXT(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *kpool_version(void)
{
	return VERSION_TEXT(KPOOL_VERSION_MAJOR, KPOOL_VERSION_MINOR, KPOOL_VERSION_PATCH);
}
PORT_EXPORT(kpool_version);

const char *kpool_state_name(enum kpool_state state)
{
	static const char *const names[] = { "RUNNING", "SHUTDOWN", "STOP", "TIDYING",
					     "TERMINATED" };

	return (unsigned int)state < ARRAY_SIZE(names) ? names[state] : NULL;
}
PORT_EXPORT(kpool_state_name);
