// SPDX-License-Identifier: GPL-2.0-only OR MIT
import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;

/** ThreadPoolExecutor under the workloads of executors.c, which starts this. */
public final class Executors {
	private static final long US = 1000, MS = 1000 * US;
	private static final int SUBMITTERS = 4, CANNOT = 3, PATIENCE_S = 120;
	private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

	private static final List<Worker> workers = new CopyOnWriteArrayList<>();
	private static final Semaphore markerRan = new Semaphore(0);
	private static ThreadPoolExecutor pool;
	private static IntConsumer work;
	private static Job[] jobs;
	private static long[] delays;
	private static int tasks, stretch;
	private static long rounds, checksum;

	private static final class Worker extends Thread {
		/* The tally is in the middle of an array, to have a cache line of its own. */
		static final int RUNS = 16, CHECKSUM = 17;
		final AtomicLongArray tally = new AtomicLongArray(34);

		Worker(Runnable body) {
			super(body);
			setDaemon(true);
			workers.add(this);
		}

		static long total(int index) {
			return workers.stream().mapToLong(worker -> worker.tally.get(index)).sum();
		}
	}

	private record Job(int number) implements Runnable {
		long fingerprint() {
			long mixed = (number + 1) * 0x9e3779b97f4a7c15L;
			return mixed ^ mixed >>> 32;
		}

		@Override
		public void run() {
			AtomicLongArray tally = ((Worker) Thread.currentThread()).tally;

			if (work != null && number != tasks)
				work.accept(number);
			tally.setPlain(Worker.CHECKSUM, tally.getPlain(Worker.CHECKSUM) + fingerprint());
			tally.setRelease(Worker.RUNS, tally.getPlain(Worker.RUNS) + 1);
			if (number == tasks)
				markerRan.release();
		}
	}

	private static void compute(long ns) {
		long end = System.nanoTime() + ns * stretch;

		while (System.nanoTime() < end)
			continue;
	}

	/* Thread.sleep() rounds to milliseconds, and a park may end early. */
	static void sleep(long ns) {
		for (long end = System.nanoTime() + ns; ns > 0; ns = end - System.nanoTime())
			LockSupport.parkNanos(ns);
	}

	private static void block(int number) {
		if (number % 10 != 0)
			compute(20 * US);
		else
			sleep(2 * MS * stretch);
	}

	private static void submit(long first, long end) {
		for (int i = (int) first; i < end; i++)
			pool.execute(jobs[i]);
	}

	private static void submitApart() {
		for (int i = 0; i < tasks; i++) {
			delays[i] = System.nanoTime();
			pool.execute(jobs[i]);
			sleep(200 * US * stretch);
		}
	}

	/* The threads outlive the rounds, or the JVM would forget what they have used. */
	private static Runnable startSubmitters() {
		Phaser line = new Phaser(SUBMITTERS + 1);

		for (int i = 0; i < SUBMITTERS; i++) {
			long share = i;

			new Worker(() -> {
				while (true) {
					line.arriveAndAwaitAdvance();
					submit(tasks * share / SUBMITTERS, tasks * (share + 1) / SUBMITTERS);
					line.arriveAndAwaitAdvance();
				}
			}).start();
		}
		return () -> {
			line.arriveAndAwaitAdvance();
			line.arriveAndAwaitAdvance();
		};
	}

	private static void playRound(Runnable submitter) throws InterruptedException {
		long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_S);
		long due = ++rounds * jobs.length;

		submitter.run();
		pool.execute(jobs[tasks]);
		if (!markerRan.tryAcquire(PATIENCE_S, TimeUnit.SECONDS))
			throw new IllegalStateException("the last job did not run");
		while (Worker.total(Worker.RUNS) < due && System.nanoTime() < deadline)
			sleep(20 * US);
		if (Worker.total(Worker.CHECKSUM) != rounds * checksum)
			throw new IllegalStateException("not every job ran exactly once");
	}

	private static void tellPerf(String command) throws IOException {
		String directory = System.getenv("BENCH_PERF");

		if (directory == null)
			return;
		try (var ctl = new RandomAccessFile(directory + "/ctl", "rw");
		     var ack = new RandomAccessFile(directory + "/ack", "rw")) {
			ctl.writeBytes(command);
			ack.read(new byte[16]);
		}
	}

	/* The CPU time leaves out the collector's and the compiler's threads. */
	private static void measure(Runnable submitter) throws IOException, InterruptedException {
		long[] ids = THREADS.getAllThreadIds();

		tellPerf("enable\n");
		long bytes = -Arrays.stream(THREADS.getThreadAllocatedBytes(ids)).sum();
		long cpu = -Arrays.stream(THREADS.getThreadCpuTime(ids)).sum();
		long wall = -System.nanoTime();
		playRound(submitter);
		wall += System.nanoTime();
		cpu += Arrays.stream(THREADS.getThreadCpuTime(ids)).sum();
		bytes += Arrays.stream(THREADS.getThreadAllocatedBytes(ids)).sum();
		tellPerf("disable\n");

		StringBuilder line = new StringBuilder("{\"tasks\": ").append(tasks);
		if (delays != null) {
			Arrays.sort(delays);
			report(line, "median_us", (double) delays[tasks / 2] / US);
			report(line, "p99_us", (double) delays[(int) (tasks * 99L / 100)] / US);
		}
		report(line, "ms", (double) wall / MS);
		report(line, "ns", (double) wall / tasks);
		report(line, "mtasks_per_s", 1e3 * tasks / wall);
		report(line, "cpu_us", (double) cpu / US / tasks);
		if (System.getenv("BENCH_PERF") != null)
			report(line, "allocated_bytes", (double) bytes / tasks);
		System.out.println(line.append('}'));
	}

	private static void report(StringBuilder line, String metric, double value) {
		line.append(", \"").append(metric).append("\": ").append(value);
	}

	/* The compiler needs many more calls than the slow workloads make in one round. */
	private static void warmUp(Runnable submitter) throws InterruptedException {
		IntConsumer real = work;

		work = null;
		for (int done = 0; done < 200_000; done += jobs.length)
			playRound(() -> submit(0, tasks));
		work = real;
		for (int i = real == null ? 3 : 1; i > 0; i--)
			playRound(submitter);
	}

	private static Runnable prepare(String workload) {
		switch (workload) {
		case "empty-1":
			break;
		case "empty-4":
			return startSubmitters();
		case "2us":
			work = number -> compute(2 * US);
			break;
		case "latency":
			delays = new long[tasks];
			work = number -> delays[number] = System.nanoTime() - delays[number];
			return Executors::submitApart;
		case "blocking":
			work = Executors::block;
			break;
		default:
			System.err.println("executors: Java is measured only when warm");
			System.exit(CANNOT);
		}
		return () -> submit(0, tasks);
	}

	/** Takes the workload, and "TASKS,WORKERS,ROUNDS,STRETCH". */
	public static void main(String[] args) throws IOException, InterruptedException {
		int[] numbers = Arrays.stream(args[1].split(",")).mapToInt(Integer::parseInt).toArray();

		tasks = numbers[0];
		stretch = numbers[3];
		jobs = new Job[tasks + 1];
		Arrays.setAll(jobs, Job::new);
		checksum = Arrays.stream(jobs).mapToLong(Job::fingerprint).sum();
		pool = new ThreadPoolExecutor(numbers[1], numbers[1], 0, TimeUnit.SECONDS,
					      new LinkedBlockingQueue<>(), Worker::new);
		pool.prestartAllCoreThreads();

		Runnable submitter = prepare(args[0]);
		warmUp(submitter);
		for (int i = 0; i < numbers[2]; i++)
			measure(submitter);
	}
}
