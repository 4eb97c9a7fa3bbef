// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* libdw unwinds a program's threads, stopped one at a time. The kernel unwinds its own. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "../clock.h"
#include "../proc.h"
#include "../symbols.h"
#include "trace.h"

#define MOST_FRAMES 256
#define STOP_POLL_NS (NSEC_PER_MSEC / 10)
#define STOP_TIMEOUT_NS (5 * NSEC_PER_SEC)

/* The return addresses of one thread. */
struct unwinding {
	Dwfl *symbols;
	int tid, err;
	Dwarf_Addr pcs[MOST_FRAMES];
	unsigned int depth;
};

/* Its lines read "[<0>] function+0x1c/0x90 [module]". */
static int read_kernel_stack(int tid, FILE *out)
{
	char *text = read_proc_file(tid, "stack"), *rest = text, *line;

	if (!text)
		return -errno;
	while ((line = strsep(&rest, "\n"))) {
		const char *name = strchr(line, ' ') ? strchr(line, ' ') + 1 : line;

		fprintf(out, "%.*s%s\n", (int)strcspn(name, "+"), name,
			strstr(name, " [") ?: " [kernel]");
	}
	free(text);
	return 0;
}

static void print_frame(Dwfl *symbols, Dwarf_Addr pc, FILE *out)
{
	Dwfl_Line *line = dwfl_getsrc(symbols, pc);
	char *name = name_address(symbols, pc);
	const char *file;
	int number;

	fputs(name, out);
	free(name);
	file = line ? dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL;
	if (file)
		fprintf(out, " at %s:%d", file, number);
	fputc('\n', out);
}

static bool cannot_stop(int tid)
{
	char *state = read_proc(tid, "status", "State:\t");
	bool uninterruptible = state && *state == 'D';

	free(state);
	return uninterruptible;
}

/* Returns the signal that the thread is to get when it goes on, 0, or -errno. */
static int stop_thread(int tid)
{
	int64_t start = kpool_now(), waited;
	int status;

	/* Unlike PTRACE_ATTACH this sends no SIGSTOP, which would outlive us if we were killed. */
	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) || ptrace(PTRACE_INTERRUPT, tid, NULL, NULL))
		return -errno;
	do {
		int ret = waitpid(tid, &status, __WALL | WNOHANG);

		if (ret < 0 || (ret && !WIFSTOPPED(status)))
			return -ESRCH;
		if (ret)
			return status >> 16 ? 0 : WSTOPSIG(status);
		sleep_ns(STOP_POLL_NS);
		waited = kpool_now() - start;
	} while (waited < STOP_TIMEOUT_NS && (waited < STOP_TIMEOUT_NS / 50 || !cannot_stop(tid)));
	return -ETIMEDOUT;
}

static int collect_pc(Dwfl_Frame *frame, void *data)
{
	struct unwinding *job = data;
	bool interrupted;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, &interrupted))
		return DWARF_CB_ABORT;
	/* A return address may lie on the line after the call, or in the next function. */
	job->pcs[job->depth++] = pc - !interrupted;
	return job->depth < MOST_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static void *unwind(void *data)
{
	struct unwinding *job = data;
	int signal = stop_thread(job->tid);

	if (signal < 0) {
		job->err = signal;
		return NULL;
	}
	/* It reports the end of some stacks as an error, so only the frames count. */
	dwfl_getthread_frames(job->symbols, job->tid, collect_pc, job);
	job->err = job->depth ? 0 : -ENODATA;
	ptrace(PTRACE_DETACH, job->tid, NULL, (long)signal);
	return NULL;
}

static int read_user_stack(Dwfl *symbols, int tid, FILE *out)
{
	struct unwinding job = { .symbols = symbols, .tid = tid };
	pthread_t thread;
	int err;

	if (!symbols)
		return -EPERM;
	/* On a new thread: a tracee that never stopped is let go only when its tracer ends. */
	err = pthread_create(&thread, NULL, unwind, &job);
	if (err)
		return -err;
	pthread_join(thread, NULL);
	/* A thread that hangs in the kernel, on a dead file server say, has its answer there. */
	if (job.err == -ETIMEDOUT && !read_kernel_stack(tid, out))
		return 0;

	for (unsigned int i = 0; i < job.depth; i++)
		print_frame(symbols, job.pcs[i], out);
	return job.err;
}

static void trace_worker(const struct view *view, Dwfl *symbols, struct trace *trace)
{
	int tid = worker_thread(view, trace->worker);
	size_t size;
	FILE *out = must(open_memstream(&trace->frames, &size));

	if (!tid)
		trace->err = -ESRCH;
	else if (has_kthreads(view))
		trace->err = read_kernel_stack(tid, out);
	else
		trace->err = read_user_stack(symbols, tid, out);
	fclose(out);
	must(trace->frames);
}

struct trace *trace_workers(const struct view *view)
{
	struct trace *traces = must(calloc(view->nr_workers + 1, sizeof(*traces)));
	Dwfl *symbols = has_kthreads(view) ? NULL : open_symbols(view->info.pid);

	if (symbols)
		dwfl_linux_proc_attach(symbols, view->info.pid, true);
	for (size_t i = 0; i < view->nr_workers; i++) {
		traces[i].worker = &view->workers[i];
		trace_worker(view, symbols, &traces[i]);
	}
	dwfl_end(symbols);
	return traces;
}
