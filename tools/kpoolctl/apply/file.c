// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Reads a configuration file. libinih would silently split a long line, cut a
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

#define MAX_FILE_SIZE (1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define GLOB_PUNCTUATION "_.-@*?[]!^"

struct parser {
	struct config_file *file;
	char *rest, *end; /* of the text */
	int line;
	char mistake[512]; /* the first, which ends the reading */
};

static __printf(2, 3) bool mistake(struct parser *parser, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(parser->mistake, sizeof(parser->mistake), format, args);
	va_end(args);
	return false;
}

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

/* Returns the next line without its comment and outer space, or NULL for a mistake. */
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

static bool check_glob(struct parser *parser, const char *glob)
{
	bool in_brackets = false;

	if (!*glob)
		return mistake(parser, "the section has no name; [*] matches every pool");
	for (const char *c = glob; *c; c++) {
		if (!isascii(*c) || (!isalnum((unsigned char)*c) && !strchr(GLOB_PUNCTUATION, *c)))
			return mistake(
				parser,
				"[%.100s] can match no pool: names hold only A-Z a-z 0-9 _ . -",
				glob);
		if (*c == (in_brackets ? '[' : ']'))
			return mistake(parser, "the brackets in [%.100s] do not pair up", glob);
		in_brackets ^= *c == '[' || *c == ']';
	}
	return !in_brackets || mistake(parser, "the brackets in [%.100s] do not pair up", glob);
}

static bool begin_section(struct parser *parser, char *header)
{
	struct config_file *file = parser->file;
	char *last = strchr(header, '\0') - 1, *glob;

	if (*last != ']')
		return mistake(parser, "the header '%.100s' does not end with ']'", header);
	*last = '\0';
	glob = trim(header + 1);
	if (!check_glob(parser, glob))
		return false;

	file->sections =
		must(reallocarray(file->sections, file->count + 1, sizeof(struct section)));
	file->sections[file->count++] = (struct section){
		.glob = must(strdup(glob)),
		.wishes.values = KPOOL_CONFIG_INIT,
	};
	return true;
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

/* libinih's fgets(). */
static char *next_line(char *buffer, int size, void *data)
{
	struct parser *parser = data;
	char *line;

	if (parser->mistake[0] || parser->rest >= parser->end)
		return NULL;
	line = take_line(parser);
	if (!line)
		return NULL;

	buffer[0] = '\0';
	if (line[0] == '[')
		begin_section(parser, line);
	else if (line[0] && !strpbrk(line, "=:"))
		mistake(parser, "'%.100s' is not KEY = VALUE, a [section] or a comment", line);
	/* A full buffer would look like the first part of a line. */
	else if (!squeeze(line, buffer, size - 1))
		mistake(parser, "the setting is longer than %d characters", size - 2);
	return parser->mistake[0] ? NULL : buffer;
}

/* A later section overrides an earlier one, but two values under one name are a slip. */
static bool check_repeat(struct parser *parser, const char *glob, enum kpool_key key,
			 const struct kpool_config *values)
{
	for (size_t i = 0; i < parser->file->count; i++) {
		const struct section *other = &parser->file->sections[i];

		if (other->wishes.line[key] && !strcasecmp(other->glob, glob) &&
		    !same_value(&other->wishes.values, values, key))
			return mistake(parser, "line %d already gives [%.100s] another %s",
				       other->wishes.line[key], glob, kpool_key_name(key));
	}
	return true;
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

static int take_setting(void *data, const char *no_section, const char *name, const char *text)
{
	struct parser *parser = data;
	struct kpool_config values;
	struct section *section;
	struct kpool_error why;
	int key;

	if (!parser->file->count)
		return mistake(parser, "'%s' is in no section; put [NAME] or [*] above it", name);

	section = &parser->file->sections[parser->file->count - 1];
	values = section->wishes.values;
	key = parse_quoted(&values, name, text, &why);
	if (key == -ENOENT)
		return mistake(parser, "there is no setting '%s'; 'kpoolctl show' lists them",
			       name);
	if (key < 0)
		return mistake(parser, "cannot read '%s': %s", text, why.text);
	if (!check_repeat(parser, section->glob, key, &values))
		return false;

	section->wishes.values = values;
	section->wishes.line[key] = parser->line;
	return true;
}

/* The defaults suit any value of another key, so what fails here would fail on every pool. */
static void check_sections(struct parser *parser)
{
	struct kpool_error why;

	for (size_t i = 0; i < parser->file->count && !parser->mistake[0]; i++) {
		const struct wishes *wishes = &parser->file->sections[i].wishes;

		if (kpool_config_check(&wishes->values, &why)) {
			parser->line = line_to_blame(wishes, why.text);
			mistake(parser, "%s", why.text);
		}
	}
}

/* Returns the length, or -errno. */
static ssize_t slurp(const char *path, char *text)
{
	FILE *stream = fopen(path, "re");
	ssize_t length;

	if (!stream)
		return -errno;
	length = (ssize_t)fread(text, 1, MAX_FILE_SIZE + 1, stream);
	if (ferror(stream))
		length = -errno;
	fclose(stream);
	return length > MAX_FILE_SIZE ? -EFBIG : length;
}

static bool parse(struct config_file *file, char *text, size_t length)
{
	struct parser parser = { .file = file, .rest = text, .end = text + length };
	int failed = ini_parse_stream(next_line, &parser, take_setting, &parser);

	if (failed && !parser.mistake[0]) {
		parser.line = failed;
		mistake(&parser, "this is not KEY = VALUE");
	}
	check_sections(&parser);
	if (parser.mistake[0])
		say("%s:%d: %s", file->path, parser.line, parser.mistake);
	return !parser.mistake[0];
}

bool read_config_file(const char *path, struct config_file *file)
{
	char *text = must(calloc(MAX_FILE_SIZE + 2, 1));
	ssize_t length = slurp(path, text);
	bool good;

	*file = (struct config_file){ .path = path };
	if (length < 0)
		say("cannot read '%s': %s", path,
		    length == -EFBIG ? "it is larger than 1 MiB" : strerror((int)-length));
	good = length >= 0 && parse(file, text, length);
	if (!good)
		free_config_file(file);
	free(text);
	return good;
}

void free_config_file(struct config_file *file)
{
	for (size_t i = 0; i < file->count; i++)
		free(file->sections[i].glob);
	free(file->sections);
	file->sections = NULL;
	file->count = 0;
}
