/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The executor's ctl, two-part queue, credit and wake-ups, for spin. Names are
 * those of kmod/executor/. A d_step is one hold of a lock, or of both.
 *
 * Two submitters race each other, one change of sizes, keep-alive, one failed
 * thread start and either shutdown. A lost wake-up or a pool that never
 * terminates leaves the owner waiting, which spin reports as an invalid end state.
 *
 * Each of -DNO_RECHECK, -DNO_WAKE and -DNO_ATTENTION plants a fault.
 */
#define THREADS 2
#define TASKS 3
#define me (_pid - 2)

#define RUNNING 0
#define SHUTDOWN 1
#define STOP 2
#define TERMINATED 4

#define MIN(a, b) ((a) < (b) -> (a) : (b))
#define queue_length (in_tasks + out_tasks)
#define least_workers (core_size -> core_size : 1)
#define nr_takers (nr_busy >= max_size -> 0 : MIN(nr_idle + nr_spare, max_size - nr_busy))
#define backlog (queue_length - nr_takers)
#define queue_room (capacity - backlog)
#define admission_credit (state != RUNNING || count < least_workers -> 0 : queue_room)
#define must_leave (state >= STOP || count > max_size || (state == SHUTDOWN && !queue_length))
#define nr_asleep (nr_idle - nr_waking)
#define work_for_another (must_leave -> !nr_waking || state != RUNNING || count > max_size + nr_waking \
	: nr_busy + nr_waking < max_size && queue_length > nr_waking)
#define wants_worker (count -> count < core_size : !queue_length)
#define may_terminate (state && state <= STOP && !count && !members && !queue_length)

byte core_size, max_size, capacity;
byte state, count; /* ctl */
byte in_tasks, out_tasks;
short credit;
bool may_wake, attention, backing_off, may_fail = true;
bool may_fan_out, woken[THREADS];
byte nr_waking;
byte idle[THREADS]; /* a stack of those that have not been woken */
byte nr_busy, nr_idle, nr_spare, nr_ordered, members;
bool listening[THREADS];
byte first_tasks, spares; /* threads that are starting */
byte offered, accepted, ended, submitters = 2;
hidden short n;

inline wake_idle_worker()
{
	n = idle[nr_asleep - 1];
	idle[nr_asleep - 1] = 0;
	woken[n] = true;
	nr_waking++;
	may_wake = false;
	wakeup = wakeup | 1 << n
}

inline wake_if(allowed)
{
	if
	:: allowed && nr_asleep && work_for_another -> wake_idle_worker()
	:: else
	fi
}

/* Takes back n of them. */
inline cancel_orders()
{
	count = count - n;
	nr_spare = nr_spare - n;
	nr_ordered = nr_ordered - n
}

/* exec_unlock() */
inline reconcile()
{
	if
	:: count > max_size -> n = MIN(nr_ordered, count - max_size); cancel_orders()
	:: else
	fi;
	if
	:: must_leave && count <= max_size -> n = nr_ordered; cancel_orders()
	:: else
	fi;
#ifndef NO_RECHECK
	/* After queueing, and after every other change: is there a worker for what waits? */
	n = MIN(least_workers - count, backlog);
	if
	:: state < STOP && n > 0 && !backing_off ->
		count = count + n;
		nr_spare = nr_spare + n;
		nr_ordered = nr_ordered + n
	:: else
	fi;
#endif
	wake_if((may_fan_out || !nr_waking));
	wake_if(may_fan_out);
	may_fan_out = false;
	may_wake = nr_asleep && !nr_waking && nr_busy < max_size;
	credit = admission_credit;
#ifndef NO_ATTENTION
	attention = nr_busy > max_size || must_leave;
#endif
	assert(count == nr_busy + nr_idle + nr_spare)
}

/* After the locks are dropped, so it may come late and hit a later sleep. */
inline wakeup_send()
{
	d_step {
		listening[0] = listening[0] && !(wakeup & 1);
		listening[1] = listening[1] && !(wakeup & 2);
		wakeup = 0
	}
}

inline collect()
{
	out_tasks = queue_length;
	in_tasks = 0
}

inline enter_idle()
{
	idle[nr_asleep] = me;
	nr_idle++
}

inline note_awake()
{
	if
	:: woken[me] -> woken[me] = false; idle[nr_asleep] = me; nr_waking--; may_fan_out = true
	:: else
	fi
}

inline leave_idle()
{
	nr_idle--;
	idle[0] = (idle[0] == me -> idle[1] : idle[0]);
	idle[1] = 0
}

inline admit(may_spawn)
{
	collect();
	spawns = false;
	if
	:: state != RUNNING
	:: state == RUNNING ->
		if
		:: (wants_worker || (queue_room <= 0 && count < max_size)) && may_spawn ->
			count++;
			nr_busy++;
			spawns = true
		:: !(wants_worker && may_spawn) && queue_room > 0 -> out_tasks++; accepted++
		:: else
		fi
	fi;
	reconcile()
}

inline spawn_failed()
{
	may_fail = false;
	count--;
	n = nr_ordered; cancel_orders();
	backing_off = true;
	reconcile()
}

active [2] proctype submitter()
{
	byte wakeup; /* a bit for each thread */
	bool spawns;

	do
	:: d_step { max_size && offered < TASKS && credit > 0 ->
			assert(state == RUNNING && queue_room > 0);
			offered++;
			credit--;
			in_tasks++;
			accepted++;
#ifndef NO_WAKE
			if
			:: may_wake -> wake_idle_worker()
			:: else
			fi
#endif
		}
		wakeup_send()
	:: d_step { max_size && offered < TASKS && credit <= 0 -> offered++ }
		d_step { admit(true) }
		wakeup_send();
		if
		:: d_step { spawns -> first_tasks++; spawns = false }
		:: d_step { spawns && may_fail -> nr_busy--; spawn_failed() }
			wakeup_send();
			d_step { admit(false) }
			wakeup_send()
		:: !spawns
		fi
	:: d_step { offered == TASKS -> submitters-- }
		break
	od
}

active [THREADS] proctype worker()
{
	byte wakeup; /* a bit for each thread */
	bool busy, timed_out, retired;

end:	do
	:: d_step { first_tasks -> first_tasks--; members++; accepted++; busy = true; reconcile() }
		wakeup_send();
		goto next
	:: d_step { spares -> spares--; nr_spare--; members++; enter_idle(); reconcile() }
		wakeup_send();
		goto next
	od;

next:	do
	/* exec_worker_next()'s two short ways */
	:: d_step { busy && !attention && queue_length ->
			assert(state < STOP && nr_busy <= max_size);
			if
			:: !out_tasks -> collect(); credit = admission_credit
			:: else
			fi;
			out_tasks--;
			ended++
		}
	:: d_step { !busy || attention || !queue_length ->
			collect();
			if
			:: busy -> ended++; nr_busy--; enter_idle(); busy = false
			:: else
			fi;
			note_awake();
			if
			:: !must_leave && nr_busy < max_size && queue_length ->
				out_tasks--;
				leave_idle();
				nr_busy++;
				busy = true
			:: must_leave || (!(nr_busy < max_size && queue_length) && timed_out &&
					  count > core_size) ->
				leave_idle();
				count--;
				retired = true
			:: else -> listening[me] = true
			fi;
			timed_out = false;
			reconcile()
		}
		wakeup_send();
		if
		:: retired -> break
		:: busy
		:: !retired && !busy ->
			/* Keep-alive may expire at any moment, or never. */
			if
			:: d_step { count > core_size -> timed_out = true; listening[me] = false }
			:: skip -> !listening[me]
			fi
		fi
	od;
	atomic { members--; retired = false; d_step { reconcile() } }
	wakeup_send();
	goto end
}

active proctype service()
{
	byte wakeup; /* a bit for each thread */

end:	do
	:: d_step { nr_ordered -> nr_ordered-- }
		if
		:: spares++
		:: d_step { may_fail -> nr_spare--; spawn_failed() }
			wakeup_send()
		fi
	:: d_step { backing_off -> backing_off = false; reconcile() }
		wakeup_send()
	:: d_step { state == STOP && queue_length -> collect(); out_tasks--; ended++; reconcile() }
		wakeup_send()
	:: d_step { may_terminate -> state = TERMINATED }
	od
}

active proctype owner()
{
	byte wakeup; /* a bit for each thread */

	atomic {
		select(capacity : 0 .. 2);
		select(max_size : 1 .. THREADS);
		select(core_size : 0 .. max_size)
	}
	if
	:: d_step { max_size = 3 - max_size; core_size = MIN(core_size, max_size); reconcile() }
		wakeup_send()
	:: skip
	fi;
	/* Without a shutdown to wake anyone, every accepted task has to end. */
	if
	:: skip -> !submitters && !first_tasks && ended == accepted
	:: skip
	fi;
	if
	:: d_step { state = SHUTDOWN; reconcile() }
	:: d_step { state = STOP; reconcile() }
	fi;
	wakeup_send();
	state == TERMINATED && !submitters;
	assert(ended == accepted)
}
