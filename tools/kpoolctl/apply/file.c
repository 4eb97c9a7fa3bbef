// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Parses a configuration. libinih would silently split a long line, cut a
 * section's name short or at a glob's first ']', and take an indented key for
 * more of the value above. So it gets each line trimmed, and headers stay here.
 */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <ini.h>

#include "file.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define GLOB_PUNCTUATION "_.-@*?[]!^"

struct parser {
	struct config_file *file;
	char *rest, *end; /* of the current file's text */
	size_t first_section; /* of that file */
	int line;
	bool failed;
};

void say_at(const struct config_file *file, int line, const char *format, ...)
{
	const struct part *part = file->parts;
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (!line) {
		say("%s: %s", file->path, text);
		return;
	}
	while (part + 1 < file->parts + file->nr_parts && part[1].lines_before < line)
		part++;
	say("%s:%d: %s", part->path, line - part->lines_before, text);
}

#define mistake(parser, ...) \
	((parser)->failed = true, say_at((parser)->file, (parser)->line, __VA_ARGS__))

static char *trim(char *text)
{
	char *end = strchr(text, '\0');

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

static void cut_comment(char *line)
{
	for (char *c = line; *c; c++) {
		if (strchr("#;", *c) &&
		    (c == line || isspace((unsigned char)c[-1]) || c[-1] == ']')) {
			*c = '\0';
			return;
		}
	}
}

/* Returns the next line without its comment and outer space, or NULL if this is not text. */
static char *take_line(struct parser *parser)
{
	char *line = parser->rest, *end = line + strcspn(line, "\r\n");

	parser->line++;
	if (!*end && end < parser->end) {
		mistake(parser, "there is a NUL byte; save the file as UTF-8, not UTF-16");
		return NULL;
	}
	parser->rest = end + (strncmp(end, "\r\n", 2) ? 1 : 2);
	*end = '\0';
	/* On any line, because files get concatenated. */
	if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		line += strlen(BYTE_ORDER_MARK);
	/* They come with text that is pasted from a web page. */
	for (char *space = line; (space = strstr(space, NO_BREAK_SPACE));)
		memset(space, ' ', strlen(NO_BREAK_SPACE));
	cut_comment(line);
	return trim(line);
}

static void check_glob(struct parser *parser, const char *glob)
{
	bool in_brackets = false;
	const char *c;

	for (c = glob; *c && *c != (in_brackets ? '[' : ']'); c++) {
		if (!isascii(*c) ||
		    (!isalnum((unsigned char)*c) && !strchr(GLOB_PUNCTUATION, *c))) {
			mistake(parser,
				"[%.100s] can match no pool: names hold only A-Z a-z 0-9 _ . -",
				glob);
			return;
		}
		in_brackets ^= *c == '[' || *c == ']';
	}
	if (!*glob)
		mistake(parser, "the section has no name; [*] matches every pool");
	else if (*c || in_brackets)
		mistake(parser, "the brackets in [%.100s] do not pair up", glob);
}

/* The defaults suit any value of another key, so what fails here would fail on every pool. */
static void end_section(struct parser *parser)
{
	struct kpool_config values = KPOOL_CONFIG_INIT;
	struct kpool_error why;
	struct wishes left;

	if (parser->file->count == parser->first_section)
		return;
	left = parser->file->sections[parser->file->count - 1].wishes;
	for (grant_wishes(&left, &values); kpool_config_check(&values, &why);
	     grant_wishes(&left, &values)) {
		int line = line_to_blame(&left, why.text);

		parser->failed = true;
		say_at(parser->file, line, "%s", why.text);
		/* Without that line, the next mistake comes to light. */
		for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
			if (left.line[key] == line)
				left.line[key] = 0;
		values = (struct kpool_config)KPOOL_CONFIG_INIT;
	}
}

/* A bad header begins a section too, so that the settings below it are checked. */
static void begin_section(struct parser *parser, char *header)
{
	struct config_file *file = parser->file;
	char *last = strchr(header, '\0') - 1, *glob = header;

	end_section(parser);
	if (*last == ']') {
		*last = '\0';
		glob = trim(header + 1);
		check_glob(parser, glob);
	} else {
		mistake(parser, "the header '%.100s' does not end with ']'", header);
	}
	GROW(file->sections, file->count + 1);
	file->sections[file->count++] = (struct section){
		.glob = must(strdup(glob)),
		.line = parser->line,
		.wishes.values = KPOOL_CONFIG_INIT,
	};
}

/* Copies @line with each run of blanks as one. False if that does not fit. */
static bool squeeze(const char *line, char *buffer, size_t size)
{
	size_t length = 0;

	for (; *line && length + 1 < size; line++)
		if (!isblank((unsigned char)line[0]) || !isblank((unsigned char)line[1]))
			buffer[length++] = *line;
	buffer[length] = '\0';
	return !*line;
}

/* libinih's fgets(). Whatever is not a setting becomes an empty line. */
static char *next_line(char *buffer, int size, void *data)
{
	struct parser *parser = data;
	char *line = parser->rest < parser->end ? take_line(parser) : NULL;

	if (!line)
		return NULL;

	buffer[0] = '\0';
	if (line[0] == '[') {
		begin_section(parser, line);
	} else if (line[0] && !strpbrk(line, "=:")) {
		mistake(parser, "'%.100s' is not KEY = VALUE, a [section] or a comment", line);
	} else if (!squeeze(line, buffer, size - 1)) {
		/* A full buffer would look like the first part of a line. */
		mistake(parser, "the setting is longer than %d characters", size - 2);
		buffer[0] = '\0';
	}
	return buffer;
}

/*
 * A later section overrides an earlier one, and a later file too. But two values under one name in
 * one file are a slip. Returns the line of the other value, or 0.
 */
static int find_rival(const struct parser *parser, const char *glob, enum kpool_key key,
		      const struct kpool_config *values)
{
	const struct config_file *file = parser->file;

	for (size_t i = parser->first_section; i < file->count; i++) {
		const struct section *other = &file->sections[i];

		if (other->wishes.line[key] && !strcasecmp(other->glob, glob) &&
		    !same_value(&other->wishes.values, values, key))
			return other->wishes.line[key] -
			       file->parts[file->nr_parts - 1].lines_before;
	}
	return 0;
}

static int parse_quoted(struct kpool_config *values, const char *name, const char *text,
			struct kpool_error *why)
{
	size_t length = strlen(text);
	bool quoted = length > 1 && strchr("\"'", text[0]) && text[length - 1] == text[0];
	char *bare = must(quoted ? strndup(text + 1, length - 2) : strdup(text));
	int key = kpool_config_parse(values, name, bare, why);

	free(bare);
	return key;
}

static void add_setting(struct parser *parser, struct section *section, const char *name,
			const char *text)
{
	struct kpool_config values = section->wishes.values;
	struct kpool_error why;
	int key = parse_quoted(&values, name, text, &why);
	int rival = key < 0 ? 0 : find_rival(parser, section->glob, key, &values);

	if (key == -ENOENT) {
		mistake(parser, "there is no setting '%s'; 'kpoolctl show' lists them", name);
	} else if (key < 0) {
		mistake(parser, "cannot read '%s': %s", text, why.text);
	} else if (rival) {
		mistake(parser, "line %d already gives [%.100s] another %s", rival, section->glob,
			kpool_key_name(key));
	} else {
		section->wishes.values = values;
		section->wishes.line[key] = parser->line;
	}
}

static int take_setting(void *data, const char *no_section, const char *name, const char *text)
{
	struct parser *parser = data;
	struct config_file *file = parser->file;

	if (file->count == parser->first_section)
		mistake(parser, "'%s' is in no section; put [NAME] or [*] above it", name);
	else
		add_setting(parser, &file->sections[file->count - 1], name, text);
	return true;
}

static void parse_part(struct parser *parser, const struct source_file *part)
{
	struct config_file *file = parser->file;
	int lines_before = parser->line, unread;

	file->parts[file->nr_parts++] = (struct part){ must(strdup(part->path)), lines_before };
	if (part->err) {
		say("cannot read '%s': %s", part->path,
		    part->err == -EFBIG ? "it is larger than 1 MiB" : strerror(-part->err));
		parser->failed = true;
		return;
	}

	parser->rest = part->text;
	parser->end = part->text + part->length;
	parser->first_section = file->count;
	unread = ini_parse_stream(next_line, parser, take_setting, parser);
	if (unread) {
		say_at(file, lines_before + unread, "this is not KEY = VALUE");
		parser->failed = true;
	}
	end_section(parser);
}

bool parse_config_file(const char *path, const struct source *source, struct config_file *file)
{
	struct parser parser = { .file = file };

	*file = (struct config_file){
		.path = path,
		.parts = must(calloc(source->count + 1, sizeof(*file->parts))),
	};
	if (!source->count)
		say_at(file, 0, "note: it has no file named *.conf or *.ini");
	for (size_t i = 0; i < source->count; i++)
		parse_part(&parser, &source->files[i]);
	if (parser.failed)
		free_config_file(file);
	return !parser.failed;
}

void free_config_file(struct config_file *file)
{
	for (size_t i = 0; i < file->count; i++)
		free(file->sections[i].glob);
	for (size_t i = 0; i < file->nr_parts; i++)
		free(file->parts[i].path);
	free(file->sections);
	free(file->parts);
	*file = (struct config_file){ .path = file->path };
}
