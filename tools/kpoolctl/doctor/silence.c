// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A program that does not answer. Its pool's figures are old, so nothing else is read from them. */
#include "../ask.h"
#include "../proc.h"
#include "checks.h"

static bool serves_a_socket(int tid, const void *unused)
{
	char *name = read_proc(tid, "comm", "kpool-ctl/");
	bool found = name;

	free(name);
	return found;
}

/* The process id in a name may be a container's, and mean another process here. */
static int find_program(const char *name, const struct view *view)
{
	int pid = pid_in_name(name);

	if (!view->err)
		return view->info.pid;
	return pid && find_thread(pid, serves_a_socket, NULL) ? pid : 0;
}

void explain_silence(json_t *findings, const char *name, const struct view *view)
{
	int pid = find_program(name, view);
	char *state = read_proc(pid, "status", "State:\t");
	bool stopped = state && *state == 'T';
	json_t *finding = add_finding(findings, name, stopped ? "stopped" : "silent");

	free(state);
	if (stopped) {
		tell(finding, "Its program is not answering, because it is stopped.");
		set_cure(finding, format("kill -CONT %d", pid), format("kill -STOP %d", pid));
	} else {
		tell(finding,
		     "Its program is not answering: it is frozen, hung or held by a debugger.");
		mark_incurable(finding, "the program has to be let go on, or restarted");
	}
}
