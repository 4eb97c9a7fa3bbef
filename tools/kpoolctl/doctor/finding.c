// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <stdio.h>
#include <string.h>

#include "finding.h"

json_t *add_finding(json_t *findings, const char *pool, const char *cause)
{
	static const char *const unset[] = { "cure", "undo", "advice", "look" };
	json_t *finding = must(json_pack("{ss ss sb s[] sb s[]}", "pool", pool, "cause", cause,
					 "problem", true, "text", "incurable", false, "options"));

	for (size_t i = 0; i < ARRAY_SIZE(unset); i++)
		json_put(finding, unset[i], json_null());
	json_append(findings, finding);
	return finding;
}

static json_t *take_text(char *text)
{
	json_t *json = text_json(text);

	free(text);
	return json;
}

void tell(json_t *finding, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	json_append(json_object_get(finding, "text"), take_text(vformat(format, args)));
	va_end(args);
}

void mark_harmless(json_t *finding)
{
	json_put(finding, "problem", json_false());
}

void mark_incurable(json_t *finding, const char *advice)
{
	json_put(finding, "incurable", json_true());
	json_put(finding, "advice", json_string(advice));
}

void set_cure(json_t *finding, char *command, char *undo)
{
	json_put(finding, "cure", take_text(command));
	json_put(finding, "undo", take_text(undo));
}

void add_option(json_t *finding, const char *purpose, char *command, char *undo)
{
	json_append(json_object_get(finding, "options"),
		    json_pack("{ss so so}", "purpose", purpose, "command", take_text(command),
			      "undo", take_text(undo)));
}

void set_look(json_t *finding, char *command)
{
	json_put(finding, "look", take_text(command));
}

/* No character of a pool's name means anything to a shell, but it may begin like an option. */
char *command_for(const char *command, const char *pool, const char *arguments)
{
	return format("kpoolctl %s %s%s%s", command, *pool == '-' ? "-- " : "", pool, arguments);
}

bool is_problem(const json_t *finding)
{
	return json_is_true(json_object_get(finding, "problem"));
}

static const char *member(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

bool has_cause(const json_t *findings, const char *cause)
{
	for (size_t i = 0; i < json_array_size(findings); i++)
		if (!strcmp(member(json_array_get(findings, i), "cause"), cause))
			return true;
	return false;
}

bool has_cure(const json_t *finding)
{
	return member(finding, "cure");
}

void print_finding(const json_t *finding)
{
	const json_t *sentences = json_object_get(finding, "text"), *item;
	const json_t *options = json_object_get(finding, "options");
	size_t i;

	json_array_foreach(sentences, i, item)
	{
		char *safe = printable(json_string_value(item));

		printf("%s: %s\n", member(finding, "pool"), safe);
		free(safe);
	}
	if (member(finding, "look"))
		printf("  look: %s\n", member(finding, "look"));
	if (member(finding, "cure"))
		printf("  cure: %s\n  undo: %s\n", member(finding, "cure"),
		       member(finding, "undo") ?: "# an interrupt cannot be taken back");
	if (member(finding, "advice"))
		printf("  No setting can cure this: %s.\n", member(finding, "advice"));
	json_array_foreach(options, i, item)
		printf("  %s:\n    %s\n    and to take that back: %s\n", member(item, "purpose"),
		       member(item, "command"), member(item, "undo"));
}
