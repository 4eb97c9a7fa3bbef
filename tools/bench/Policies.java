// SPDX-License-Identifier: GPL-2.0-only OR MIT
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** ThreadPoolExecutor under the workloads of policies.c, which starts this. */
public final class Policies {
	private static final long US = 1000, MS = 1000 * US, PATIENCE = 150 * MS, PHASE = 3000 * MS;
	private static final int[] PLACES = { 16, 4, 32, 8 };

	private static final AtomicInteger calls = new AtomicInteger();
	private static final List<Request> main = new ArrayList<>(), trickle = new ArrayList<>();
	private static ThreadPoolExecutor pool;
	private static boolean hasBackend;
	private static long beginning;

	private static final class Request implements Runnable {
		final long cost, due;
		volatile long started, ended;

		Request(long cost, long due) {
			this.cost = cost;
			this.due = due;
		}

		@Override
		public void run() {
			started = elapsed();
			double excess = (double) calls.incrementAndGet()
					/ PLACES[(int) (started / PHASE % PLACES.length)];
			Executors.sleep((long) (cost * (hasBackend && excess > 1 ? excess * excess : 1)));
			calls.decrementAndGet();
			ended = elapsed();
		}

		boolean endedBy(long until) {
			return ended > 0 && ended <= until;
		}

		boolean inTime() {
			return endedBy(due + PATIENCE);
		}
	}

	private static long elapsed() {
		return System.nanoTime() - beginning;
	}

	private static void plan(List<Request> stream, long length, long cost, long gap) {
		for (long due = 0; due < length; due += gap)
			stream.add(new Request(cost, due));
	}

	private static void play() {
		List<Request> all = new ArrayList<>(main);

		all.addAll(trickle);
		all.sort((a, b) -> Long.compare(a.due, b.due));
		beginning = System.nanoTime();
		for (Request request : all) {
			Executors.sleep(request.due - elapsed());
			pool.execute(request);
		}
		Executors.sleep(PATIENCE);
	}

	private static double waitInRuns(List<Request> stream, int percent, boolean all) {
		long now = elapsed();
		long[] waits = stream.stream().filter(request -> all || request.started > 0)
			.mapToLong(request -> (request.started > 0 ? request.started : now) - request.due)
			.sorted().toArray();

		return (double) waits[waits.length * percent / 100] / main.get(0).cost;
	}

	private static String backend() {
		long length = PHASE * PLACES.length, cost = 10 * MS;

		hasBackend = true;
		plan(main, length, cost, 250 * US);
		play();
		return "\"percent_of_best\": "
			+ 100.0 * main.stream().filter(request -> request.endedBy(length)).count()
			/ (Arrays.stream(PLACES).sum() * PHASE / cost);
	}

	private static String overload() {
		long length = 5000 * MS, cost = 10 * MS;

		plan(main, length, cost, 1250 * US);
		play();
		return "\"percent_of_capacity\": "
			+ 100.0 * main.stream().filter(one -> one.inTime() && one.endedBy(length)).count()
			/ (length * pool.getCorePoolSize() / cost)
			+ ", \"median_runs\": " + waitInRuns(main, 50, false);
	}

	private static String flood() {
		plan(main, 5000 * MS, 20 * MS, 2500 * US);
		plan(trickle, 5000 * MS, MS, 23 * MS);
		play();
		return "\"percent_in_time\": "
			+ 100.0 * trickle.stream().filter(Request::inTime).count() / trickle.size()
			+ ", \"p99_runs\": " + waitInRuns(trickle, 99, true);
	}

	/* The workload, then the workers and perhaps the queue's capacity. */
	public static void main(String[] args) {
		int[] numbers = Arrays.stream(args[1].split(",")).mapToInt(Integer::parseInt).toArray();

		pool = new ThreadPoolExecutor(numbers[0], numbers[0], 0, TimeUnit.SECONDS,
			new LinkedBlockingQueue<>(numbers.length > 1 ? numbers[1] : Integer.MAX_VALUE),
			new ThreadPoolExecutor.DiscardPolicy());
		System.out.println("{" + switch (args[0]) {
			case "backend" -> backend();
			case "overload" -> overload();
			default -> flood();
		} + "}");
		System.exit(0);
	}
}
