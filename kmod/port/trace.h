/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tracepoints, under events/kpool/. A task is named by its address, hashed as %p does. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kpool

#if !defined(KPOOL_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define KPOOL_TRACE_H

#include <linux/kpool.h>
#include <linux/tracepoint.h>

/* clang-format off */
DECLARE_EVENT_CLASS(kpool_task,
	TP_PROTO(const char *pool, const void *task, int value),
	TP_ARGS(pool, task, value),
	TP_STRUCT__entry(__array(char, pool, KPOOL_NAME_SIZE)
			 __field(const void *, task)
			 __field(int, value)),
	TP_fast_assign(strscpy_pad(__entry->pool, pool, KPOOL_NAME_SIZE);
		       __entry->task = task;
		       __entry->value = value;),
	TP_printk("pool=%s task=%p value=%d", __entry->pool, __entry->task, __entry->value));

#define DEFINE_TASK_EVENT(name)							\
	DEFINE_EVENT(kpool_task, name,						\
		     TP_PROTO(const char *pool, const void *task, int value),	\
		     TP_ARGS(pool, task, value))

DEFINE_TASK_EVENT(kpool_submit); /* accepted; the value is its priority */
DEFINE_TASK_EVENT(kpool_start); /* the index of its label */
DEFINE_TASK_EVENT(kpool_end); /* its result */
DEFINE_TASK_EVENT(kpool_reject); /* the policy */

TRACE_EVENT(kpool_worker,
	TP_PROTO(const char *pool, bool started, unsigned int workers),
	TP_ARGS(pool, started, workers),
	TP_STRUCT__entry(__array(char, pool, KPOOL_NAME_SIZE)
			 __field(bool, started)
			 __field(unsigned int, workers)),
	TP_fast_assign(strscpy_pad(__entry->pool, pool, KPOOL_NAME_SIZE);
		       __entry->started = started;
		       __entry->workers = workers;),
	TP_printk("pool=%s %s workers=%u", __entry->pool, __entry->started ? "start" : "exit",
		  __entry->workers));

TRACE_EVENT(kpool_state,
	TP_PROTO(const char *pool, unsigned int state),
	TP_ARGS(pool, state),
	TP_STRUCT__entry(__array(char, pool, KPOOL_NAME_SIZE)
			 __field(unsigned int, state)),
	TP_fast_assign(strscpy_pad(__entry->pool, pool, KPOOL_NAME_SIZE);
		       __entry->state = state;),
	TP_printk("pool=%s state=%s", __entry->pool,
		  __print_symbolic(__entry->state, { 1, "SHUTDOWN" }, { 2, "STOP" },
				   { 3, "TIDYING" }, { 4, "TERMINATED" })));

TRACE_EVENT(kpool_alert,
	TP_PROTO(const char *pool, const struct kpool_event *event),
	TP_ARGS(pool, event),
	TP_STRUCT__entry(__array(char, pool, KPOOL_NAME_SIZE)
			 __array(char, text, 256)),
	TP_fast_assign(strscpy_pad(__entry->pool, pool, KPOOL_NAME_SIZE);
		       memset(__entry->text, 0, 256);
		       kpool_event_format(event, __entry->text, 256);),
	TP_printk("pool=%s %s", __entry->pool, __entry->text));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
