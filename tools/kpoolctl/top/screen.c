// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Cells on a line. Nothing wraps, and no byte reaches the terminal unescaped. */
#include <curses.h>
#include <langinfo.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

#include "top.h"

#define ALARM_PAIR 1
#define LEVELS 8
#define ID_TAIL 4

static const char *const block_levels[LEVELS] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
static const char *const ascii_levels[LEVELS] = { "_", ".", ",", "-", "=", "+", "*", "#" };

static bool unicode;
static int pen_y, pen_x;

bool open_screen(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
		say("top needs a terminal; 'kpoolctl list' does not");
		return false;
	}
	if (!newterm(NULL, stdout, stdin)) {
		say("the terminal type '%s' is unknown; set TERM", getenv("TERM") ?: "");
		return false;
	}
	unicode = !strcmp(nl_langinfo(CODESET), "UTF-8");
	cbreak();
	noecho();
	keypad(stdscr, true);
	set_escdelay(50);
	curs_set(0);
	if (start_color() == OK && use_default_colors() == OK)
		init_pair(ALARM_PAIR, COLOR_RED, -1);
	return true;
}

unsigned int alarm_attributes(void)
{
	return A_BOLD | COLOR_PAIR(ALARM_PAIR);
}

void begin_line(int y, unsigned int attributes)
{
	pen_y = y;
	pen_x = 0;
	attrset(attributes);
	mvhline(y, 0, ' ' | attributes, COLS);
}

/* Returns how many bytes of a printable @text fit into @columns, and lowers that to their width. */
static int fit(const char *text, int *columns)
{
	int bytes = 0, used = 0, length;
	wchar_t wide;

	while ((length = mbtowc(&wide, text + bytes, MB_CUR_MAX)) > 0 &&
	       used + wcwidth(wide) <= *columns) {
		used += MAX(wcwidth(wide), 0);
		bytes += length;
	}
	*columns = used;
	return bytes;
}

/* A text that is cut short ends in a tilde, so that half a number is not taken for the whole. */
static void put(int width, const char *text, bool right)
{
	int room = MIN(width, COLS - pen_x), used = room;
	char *safe = printable(text);
	int bytes = fit(safe, &used);

	if (room > 0 && safe[bytes]) {
		used = room - 1;
		mvaddnstr(pen_y, pen_x, safe, fit(safe, &used));
		mvaddch(pen_y, pen_x + used, '~');
	} else if (room > 0) {
		mvaddnstr(pen_y, pen_x + (right ? room - used : 0), safe, bytes);
	}
	pen_x += width + 1;
	free(safe);
}

void put_text(int width, const char *text)
{
	put(width, text, false);
}

/* The ID gives way first, down to its end. That tells apart pools whose names show the same. */
void put_name(int width, const char *name)
{
	int bare = (int)strcspn(name, "@"), room, head;
	const char *id = name + bare;
	struct words short_id = words("%s", id);

	if ((int)strlen(name) <= width) {
		put_text(width, name);
		return;
	}
	if (strlen(id) > strlen("@~") + ID_TAIL)
		short_id = words("@~%s", strchr(id, '\0') - ID_TAIL);
	room = width - (int)strlen(short_id.text);
	head = room * 2 / 5;
	if (bare <= room)
		put_text(width, words("%.*s%s", bare, name, short_id.text).text);
	else
		put_text(width, words("%.*s~%.*s%s", head, name, room - head - 1,
				      id - (room - head - 1), short_id.text)
					.text);
}

void put_right(int width, const char *text)
{
	put(width, text, true);
}

void put_bar(int width, double share)
{
	for (int i = 0; i < width; i++) {
		if (i < share * width)
			mvaddstr(pen_y, pen_x + i, unicode ? "█" : "#");
		else
			mvaddstr(pen_y, pen_x + i, unicode ? "·" : ".");
	}
	pen_x += width + 1;
}

/* The tallest mark is the largest value in sight, or @least_scale. Only 0 gets the lowest. */
void put_sparkline(int width, const float *history, unsigned int samples, float least_scale)
{
	int count = MIN(width, (int)samples);
	float scale = least_scale;

	history += HISTORY - MAX(count, 0);
	for (int i = 0; i < count; i++)
		scale = MAX(scale, history[i]);
	for (int i = 0; i < count; i++) {
		int level = history[i] > 0 ? 1 + (int)(history[i] / scale * (LEVELS - 2)) : 0;

		mvaddstr(pen_y, pen_x + width - count + i,
			 (unicode ? block_levels : ascii_levels)[level]);
	}
	pen_x += width + 1;
}
