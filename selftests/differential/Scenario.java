// SPDX-License-Identifier: GPL-2.0-only OR MIT

import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * Takes seeded steps on the JDK's executor, and prints a line for each, which replay.c reads:
 *
 *	STEP ARGUMENT... -> RESULT [ONE LETTER A TASK] STATE COUNTER=VALUE...
 */
final class Scenario {
	private static final int[] CAPACITIES = { 0, 1, Reference.UNBOUNDED, 3 };
	private static final int[] KEEP_ALIVES = { 0, Reference.BRIEF_MS, Reference.LONG_MS };
	private static final List<String> POLICIES =
		List.of("abort", "caller-runs", "discard", "discard-oldest");

	private final StringBuilder trace = new StringBuilder();
	private final Random random;
	private final Reference java;

	private Scenario(int seed) throws ReflectiveOperationException {
		/* Neighbouring seeds give nearly the same first number. */
		random = new Random(new Random(seed).nextLong());

		int core = random.nextInt(3);
		int max = Math.max(1, core + random.nextInt(3));
		int capacity = CAPACITIES[seed % CAPACITIES.length];

		java = new Reference(core, max, capacity);
		trace.append("# seed ").append(seed).append('\n');
		record("create " + core + " " + max + " " + capacity, "ok");
	}

	private void record(String step, String result) throws ReflectiveOperationException {
		trace.append(step + " -> " + result + " " + java.observe() + "\n");
	}

	private void call(String step, Runnable call) throws ReflectiveOperationException {
		String result = "ok";

		try {
			call.run();
		} catch (IllegalArgumentException e) {
			result = "invalid";
		}
		record(step, result);
	}

	private <T> T anyOf(List<T> choices) {
		return choices.get(random.nextInt(choices.size()));
	}

	private void execute() throws ReflectiveOperationException {
		boolean stubborn = random.nextBoolean();

		record("execute " + java.tasks.size() + (stubborn ? " 1" : " 0"),
		       java.execute(stubborn));
	}

	private void release() throws ReflectiveOperationException {
		List<Gate> holding =
			java.tasks.stream().filter(Gate::holdsWorker).collect(Collectors.toList());

		if (holding.isEmpty())
			return;

		Gate task = anyOf(holding);

		call("release " + task.id, task::release);
	}

	/** One of the latest tasks, which are the likeliest to be queued. */
	private void remove() throws ReflectiveOperationException {
		int count = java.tasks.size();

		if (count == 0)
			return;

		Gate task = anyOf(java.tasks.subList(Math.max(0, count - 4), count));

		record("remove " + task.id, java.remove(task));
	}

	/** A lone size may contradict the other, or be out of range. */
	private void resize() throws ReflectiveOperationException {
		int size = random.nextInt(5);
		int max = Math.max(1, size + random.nextInt(3));

		switch (random.nextInt(3)) {
		case 0:
			call("core " + size, () -> java.pool.setCorePoolSize(size));
			break;
		case 1:
			call("max " + size, () -> java.pool.setMaximumPoolSize(size));
			break;
		default:
			call("resize " + size + " " + max, () -> java.resize(size, max));
		}
	}

	private void prestart() throws ReflectiveOperationException {
		/* Workers would expire while others start, so the count would be a race. */
		if (java.pool.allowsCoreThreadTimeOut() && java.keepAliveIsBrief())
			return;
		record("prestart", String.valueOf(java.pool.prestartAllCoreThreads()));
	}

	private void setPolicy() throws ReflectiveOperationException {
		java.policy = anyOf(POLICIES);
		record(java.policy, "ok");
	}

	private void setKeepAlive() throws ReflectiveOperationException {
		int ms = KEEP_ALIVES[random.nextInt(KEEP_ALIVES.length)];

		call("keep-alive " + ms,
		     () -> java.pool.setKeepAliveTime(ms, TimeUnit.MILLISECONDS));
	}

	private void setCoreTimeout() throws ReflectiveOperationException {
		boolean allow = random.nextBoolean();

		call("core-timeout " + (allow ? 1 : 0),
		     () -> java.pool.allowCoreThreadTimeOut(allow));
	}

	private void stop() throws ReflectiveOperationException {
		if (random.nextBoolean())
			call("shutdown", java.pool::shutdown);
		else
			record("shutdown-now", java.shutdownNow());
	}

	/** Executes in @pressure of 100 steps, and releases in the rest of 66. */
	private void step(int pressure) throws ReflectiveOperationException {
		int dice = random.nextInt(100);

		if (dice < pressure)
			execute();
		else if (dice < 66)
			release();
		else if (dice < 71)
			remove();
		else if (dice < 82)
			resize();
		else if (dice < 85)
			prestart();
		else if (dice < 92)
			setPolicy();
		else if (dice < 97)
			setKeepAlive();
		else
			setCoreTimeout();
	}

	/** Fills the pool, lets it breathe, fills it again, and stops it under that load. */
	private String play() throws ReflectiveOperationException {
		setPolicy();
		for (int pressure : new int[] { 58, 16, 58 }) {
			for (int i = 3 + random.nextInt(12); i > 0; i--)
				step(pressure);
		}
		stop();
		while (!java.pool.isTerminated()) {
			if (random.nextInt(10) == 0)
				stop();
			else
				step(10);
		}
		step(40);
		return trace.toString();
	}

	public static void main(String[] args) throws ReflectiveOperationException {
		if (args.length != 2) {
			System.err.println("usage: java Scenario FIRST_SEED LAST_SEED");
			System.exit(2);
		}

		int last = Integer.parseInt(args[1]);

		for (int seed = Integer.parseInt(args[0]); seed <= last; seed++)
			System.out.print(new Scenario(seed).play());
		if (System.out.checkError())
			System.exit(1);
	}
}
