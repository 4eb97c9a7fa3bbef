// SPDX-License-Identifier: GPL-2.0-only OR MIT

import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.AbortPolicy;
import java.util.concurrent.ThreadPoolExecutor.CallerRunsPolicy;
import java.util.concurrent.ThreadPoolExecutor.DiscardOldestPolicy;
import java.util.concurrent.ThreadPoolExecutor.DiscardPolicy;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import java.util.concurrent.locks.LockSupport;

/** The JDK's executor, and what can be seen of it once it has come to rest. */
final class Reference {
	/** A keep-alive either passes within a step, or never does. */
	static final int BRIEF_MS = 1, LONG_MS = 3_600_000;
	static final int UNBOUNDED = -1;

	private static final List<String> STATES =
		List.of("RUNNING", "SHUTDOWN", "STOP", "TIDYING", "TERMINATED");
	private static final Map<String, RejectedExecutionHandler> POLICIES = Map.of(
		"abort", new AbortPolicy(), "caller-runs", new CallerRunsPolicy(),
		"discard", new DiscardPolicy(), "discard-oldest", new DiscardOldestPolicy());

	final ThreadPoolExecutor pool;
	final List<Gate> tasks = new CopyOnWriteArrayList<>();
	String policy = "abort";

	private final List<Thread> threads = new CopyOnWriteArrayList<>();
	private int rejected;

	Reference(int core, int max, int capacity) {
		pool = new ThreadPoolExecutor(core, max, LONG_MS, TimeUnit.MILLISECONDS,
					      queueOf(capacity), this::newThread, this::reject);
	}

	private static BlockingQueue<Runnable> queueOf(int capacity) {
		if (capacity == UNBOUNDED)
			return new LinkedBlockingQueue<>();
		if (capacity == 0)
			return new SynchronousQueue<>();
		return new ArrayBlockingQueue<>(capacity);
	}

	private Thread newThread(Runnable worker) {
		Thread thread = new Thread(worker);

		thread.setDaemon(true);
		threads.add(thread);
		return thread;
	}

	/** Counts, and notes which task the JDK's policy drops, since it tells nobody. */
	private void reject(Runnable task, ThreadPoolExecutor executor) {
		Gate oldest = (Gate)pool.getQueue().peek();
		String applied = policy;

		/* The deliberate differences that a scenario can reach; see docs/java.md. */
		if (pool.isShutdown())
			applied = "abort";
		else if (policy.equals("discard-oldest") && oldest == null)
			applied = "discard";

		rejected++;
		POLICIES.get(applied).rejectedExecution(task, executor);
		if (applied.equals("discard"))
			((Gate)task).progress = Gate.DROPPED;
		if (applied.equals("discard-oldest") && !pool.getQueue().contains(oldest))
			oldest.progress = Gate.DROPPED;
	}

	String execute(boolean stubborn) {
		Gate task = new Gate(tasks.size(), stubborn);

		tasks.add(task);
		try {
			pool.execute(task);
			return "ok";
		} catch (RejectedExecutionException e) {
			task.progress = Gate.REFUSED;
			return pool.isShutdown() ? "shut-down" : "full";
		}
	}

	String remove(Gate task) {
		if (!pool.remove(task))
			return "absent";
		task.progress = Gate.HANDED_BACK;
		return "ok";
	}

	String shutdownNow() {
		StringBuilder unrun = new StringBuilder("unrun");

		for (Runnable task : pool.shutdownNow()) {
			((Gate)task).progress = Gate.HANDED_BACK;
			unrun.append(':').append(((Gate)task).id);
		}
		return unrun.toString();
	}

	/** The JDK has a setter for each size, and refuses a core above the maximum in between. */
	void resize(int core, int max) {
		if (max >= pool.getCorePoolSize())
			pool.setMaximumPoolSize(max);
		pool.setCorePoolSize(core);
		pool.setMaximumPoolSize(max);
	}

	boolean keepAliveIsBrief() {
		return pool.getKeepAliveTime(TimeUnit.MILLISECONDS) <= BRIEF_MS;
	}

	private String state() throws ReflectiveOperationException {
		Field ctl = ThreadPoolExecutor.class.getDeclaredField("ctl");

		ctl.setAccessible(true);
		return STATES.get((((AtomicInteger)ctl.get(pool)).get() >> 29) + 1);
	}

	private String describe() throws ReflectiveOperationException {
		StringBuilder letters = new StringBuilder();

		for (Gate task : tasks)
			letters.append(task.progress);
		return "[" + letters + "] " + state() + " core=" + pool.getCorePoolSize() +
		       " max=" + pool.getMaximumPoolSize() + " size=" + pool.getPoolSize() +
		       " largest=" + pool.getLargestPoolSize() +
		       " active=" + pool.getActiveCount() + " queued=" + pool.getQueue().size() +
		       " completed=" + pool.getCompletedTaskCount() + " rejected=" + rejected;
	}

	/*
	 * A thread that has been woken counts as waiting until it gets a CPU. So each reason to
	 * wake one is checked too: an interrupt here, a release or a new task in isAtRest().
	 */
	private boolean isParked(Thread thread) {
		if (thread.isInterrupted())
			return false;

		Thread.State state = thread.getState();
		Object blocker = LockSupport.getBlocker(thread);

		if (blocker == null || blocker instanceof AbstractQueuedSynchronizer)
			return false;
		if (blocker instanceof Gate)
			return state == Thread.State.WAITING;
		return pool.getQueue().isEmpty() &&
		       (state == Thread.State.WAITING ||
			state == Thread.State.TIMED_WAITING && !keepAliveIsBrief());
	}

	private boolean isAtRest() {
		for (Gate task : tasks) {
			if (task.isAboutToEnd() ||
			    task.progress == Gate.WAITING && !pool.getQueue().contains(task))
				return false;
		}
		return threads.stream().allMatch(thread -> !thread.isAlive() || isParked(thread));
	}

	private long liveThreads() {
		return threads.stream().filter(Thread::isAlive).count();
	}

	/** A thread may wake one that was already checked, so rest must be seen twice. */
	String observe() throws ReflectiveOperationException {
		long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);

		while (System.nanoTime() - deadline < 0) {
			long live = liveThreads();

			if (isAtRest()) {
				String seen = describe();

				if (isAtRest() && live == liveThreads() && seen.equals(describe()))
					return seen;
			}
			LockSupport.parkNanos(20_000);
		}
		throw new IllegalStateException("never came to rest: " + describe());
	}
}
