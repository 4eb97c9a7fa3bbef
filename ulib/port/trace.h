/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The module's tracepoints as USDT probes of the provider "kpool", with the same arguments.
 * Each is one no-op instruction until a tracer attaches. A build without
 * SystemTap's header, which needs only libc and liburing, has none.
 */
#ifndef KPOOL_PORT_TRACE_H
#define KPOOL_PORT_TRACE_H

#if __has_include("sys/sdt.h")
#include <sys/sdt.h>
#else
#define STAP_PROBE2(provider, probe, a, b) ((void)(a), (void)(b))
#define STAP_PROBE3(provider, probe, a, b, c) ((void)(a), (void)(b), (void)(c))
#endif

#define trace_task(probe, pool, task, value) STAP_PROBE3(kpool, probe, pool, task, (int)(value))

#define trace_kpool_submit(pool, task, priority) trace_task(submit, pool, task, priority)
#define trace_kpool_start(pool, task, label) trace_task(start, pool, task, label)
#define trace_kpool_end(pool, task, result) trace_task(end, pool, task, result)
#define trace_kpool_reject(pool, task, policy) trace_task(reject, pool, task, policy)
#define trace_kpool_worker(pool, started, workers) \
	STAP_PROBE3(kpool, worker, pool, (int)(started), workers)
#define trace_kpool_state(pool, entered) STAP_PROBE2(kpool, state, pool, (int)(entered))
#define trace_kpool_alert(pool, event) STAP_PROBE2(kpool, alert, pool, event)

#endif
