// SPDX-License-Identifier: GPL-2.0-only OR MIT

import java.util.concurrent.locks.LockSupport;

/** A task that holds its worker until it is released. gate.c is its twin. */
final class Gate implements Runnable {
	/** A task's progress, as one letter of the trace. */
	static final char WAITING = 'w', RUNNING = 'r', INTERRUPTED = 'i', ENDED = 'E',
		ENDED_INTERRUPTED = 'I', CALLER_RAN = 'C', DROPPED = 'D', HANDED_BACK = 'H',
		REFUSED = 'X';

	final int id;
	volatile char progress = WAITING;

	private final boolean stubborn;
	private final Thread submitter = Thread.currentThread();
	private volatile Thread worker;
	private volatile boolean released;

	/** A stubborn task notes an interrupt and stays; any other gives up. */
	Gate(int id, boolean stubborn) {
		this.id = id;
		this.stubborn = stubborn;
	}

	@Override
	public void run() {
		if (Thread.currentThread() == submitter) {
			progress = CALLER_RAN;
			return;
		}
		worker = Thread.currentThread();
		progress = RUNNING;
		while (!released && (stubborn || progress == RUNNING)) {
			LockSupport.park(this);
			if (Thread.interrupted())
				progress = INTERRUPTED;
		}
		progress = progress == RUNNING ? ENDED : ENDED_INTERRUPTED;
	}

	void release() {
		released = true;
		LockSupport.unpark(worker);
	}

	boolean holdsWorker() {
		char now = progress;

		return now == RUNNING || now == INTERRUPTED;
	}

	boolean isAboutToEnd() {
		return released && holdsWorker();
	}
}
