# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What is measured, and the ratios that kpool aims for."""

import plan_uses
from workload import PEERS, RATE, Target, Workload, each

KPOOLS = ("kpool", "kpool-named", "kpool-call", "kpool-post", "kpool-batch", "kpool-bounded",
          "kpool-timeout")
GROWING = ("kpool-on-block", "kpool-java-rule")
FIXED = {f"kpool-fixed-{size}": size for size in (16, 24, 32, 48, 64)}
LENGTHS = {"100k": 100_000, "1M": 1_000_000}
# An emulated context switch outlasts a 20 us task.
VM_STRETCH = 10


def blocking(workload: str, peers: bool, options: str = "") -> dict[str, str]:
    command = f"executors {{}} {workload}{options}"
    commands = each(command, GROWING)
    commands |= {name: command.format("kpool") + f" -w {size}" for name, size in FIXED.items()}
    if peers:
        commands["glib-64"] = command.format("glib") + " -w 64"
        commands |= each(command, PEERS[1:])
    return commands


def lengths(workload: str) -> dict[str, str]:
    return {f"kpool-{name}": f"scaling kpool {workload} -n {n}" for name, n in LENGTHS.items()}


def rivals(workload: str, **contestants: str) -> dict[str, str]:
    return {name.replace("_", "-"): f"policies {words} {workload}"
            for name, words in contestants.items()}


WORKLOADS = (
    Workload("empty-1", "Empty tasks, 1 submitter", RATE,
             each("executors {} empty-1", KPOOLS + PEERS), counted=True),
    Workload("empty-4", "Empty tasks, 4 submitters", RATE,
             each("executors {} empty-4", KPOOLS + PEERS), counted=True),
    Workload("burst", "Empty tasks, a burst of 1,000", RATE,
             each("executors {} empty-1 -n 1000", KPOOLS[:4] + PEERS[:4])),
    *plan_uses.WORKLOADS,
    Workload("2us", "2 µs tasks", RATE,
             each("executors {} 2us", KPOOLS[:2] + PEERS), counted=True),
    Workload("latency", "Submit to start, tasks 200 µs apart", ("median_us", "p99_us", "cpu_us"),
             each("executors {} latency", KPOOLS[:2] + ("kpool-spin", "futex") + PEERS),
             counted=True),
    Workload("blocking", "A tenth of 2,000 tasks sleep 2 ms", ("ms", "threads"),
             blocking("blocking", peers=True)),
    Workload("blocking-cold", "The same, on a new pool", ("ms", "threads"),
             each("executors {} blocking-cold", GROWING[:1])),
    Workload("10us", "10 µs tasks, with and without the server preset", ("ns",),
             each("executors {} 10us", ("kpool", "kpool-server", "kpool-server-4"))),
    Workload("backend", "A back end whose capacity changes", ("percent_of_best",), rivals(
        "backend", kpool_adaptive="kpool,max_size=128,growth=adaptive",
        kpool_on_block="kpool,max_size=128,growth=on_block", kpool_fixed_8="kpool -w 8",
        kpool_fixed_16="kpool -w 16", kpool_fixed_32="kpool -w 32", java_16="java -w 16")),
    Workload("overload", "Twice the load that 4 workers can serve",
             ("percent_of_capacity", "median_runs"), rivals(
        "overload -w 4", kpool_shed="kpool,shed=1", kpool="kpool", java="java",
        kpool_queue_8="kpool,queue_capacity=8", java_queue_8="java,8")),
    Workload("flood", "A trickle of quick tasks beside a flood of slow ones",
             ("percent_in_time", "p99_runs"), rivals(
        "flood -w 4", kpool_fair="kpool,fair=1", kpool="kpool", java="java",
        kpool_priority="kpool,high")),
    Workload("workers", "Empty tasks, by workers", ("ns",),
             {f"kpool-{n}": f"executors kpool empty-1 -w {n}" for n in (2, 8, 64)}),
    Workload("queued", "Queue, then drain, by length", ("ns",), lengths("queued")),
    Workload("remove", "Remove at random, by queue length", ("ns",), lengths("remove")),
    Workload("cancel", "Cancel at random, by queue length", ("ns",), lengths("cancel")),
    Workload("timers", "Schedule at random, then cancel, by pending timers",
             ("ms", "schedule_ns", "cancel_ns", "bytes_each", "task_bytes"), lengths("timers")),
    Workload("idle", "An idle pool", ("cpu_us_per_s", "wakeups_per_s"),
             each("scaling {} idle -n 1000", KPOOLS[:2] + GROWING[:1])),
    Workload("vm-empty", "In the kernel: empty tasks, 2 workers", RATE,
             each("kernel {} empty -n 100000", ("kpool", "workqueue")), in_vm=True, counted=True),
    Workload("vm-empty-1", "In the kernel: empty tasks, 1 worker", RATE,
             each("kernel {} empty -n 100000 -w 1", ("kpool", "kthread_worker")), in_vm=True),
    Workload("vm-nop-32", "nop through io_uring, batches of 32", RATE,
             each("kernel {} nop-32 -n 32000", ("kpool", "io-wq")), in_vm=True, counted=True),
    Workload("vm-nop-1", "nop through io_uring, one at a time", ("ns", "mtasks_per_s", "cpu_us"),
             each("kernel {} nop-1 -n 3000", ("kpool", "io-wq")), in_vm=True, counted=True),
    Workload("vm-read-32", "Cached 4 KiB reads on kthreads, batches of 32", RATE,
             each("kernel {} read-32 -n 16000", ("kpool", "io-wq")), in_vm=True),
    Workload("vm-digest", "SHA-256 of a cached file", ("mb_per_s",),
             each("kernel {} digest", ("kpool", "libcrypto", "af_alg")), in_vm=True),
    Workload("vm-functions", "A named pool of empty functions, on each engine", RATE,
             each("executors {} empty-1 -n 200000", ("kpool-named", "kpool-embedded")),
             in_vm=True, counted=True),
    Workload("vm-stand-in", "From a worker's block to the next task, with a core size of 1",
             ("wake_ups", "warm_wake_ups", "median_us", "overlap_percent", "threads"),
             each("scheduler {} stand-in", ("kpool", "kpool-sampling")), in_vm=True),
    Workload("vm-switch", "A context switch outside any pool, with the probes on and off",
             ("switch_ns",), each("scheduler {} switch", ("kpool", "no-pool")), in_vm=True),
    Workload("vm-blocking", f"The blocking mix on the kernel engine, {VM_STRETCH} times as long",
             ("ms", "threads"), blocking("blocking", False, f" -n 1000 -s {VM_STRETCH}"),
             in_vm=True),
)

TARGETS = (
    Target("empty-1", "mtasks_per_s", "kpool", PEERS, least=8),
    Target("empty-4", "mtasks_per_s", "kpool", PEERS, least=5),
    *(Target("empty-1", "mtasks_per_s", f"kpool-{name}", PEERS, least=ratio) for name, ratio in
      {"call": 3, "post": 3, "bounded": 1, "timeout": 2, "named": 3.5}.items()),
    *plan_uses.TARGETS,
    Target("2us", "mtasks_per_s", "kpool", PEERS, least=1),
    *(Target(name, "mtasks_per_s", "kpool-named", PEERS, least=1)
      for name in ("empty-4", "2us")),
    Target("2us", "ns", "kpool-named", ("kpool",), most=1.05),
    Target("latency", "median_us", "kpool", ("futex",), most=1.1),
    Target("latency", "cpu_us", "kpool", ("futex",), most=1.1),
    Target("latency", "median_us", "kpool-spin", ("tbb",), most=1),
    Target("blocking", "mtasks_per_s", "kpool-on-block", ("glib-64",), least=1.2),
    Target("blocking", "threads", "kpool-on-block", most=40),
    Target("blocking", "ms", "kpool-on-block", tuple(FIXED), most=1.25),
    Target("blocking", "mtasks_per_s", "kpool-on-block", ("kpool-java-rule",)),
    Target("10us", "ns", "kpool-server", ("kpool",), most=1.05),
    Target("10us", "ns", "kpool-server-4", ("kpool",), most=1.05),
    Target("backend", "percent_of_best", "kpool-adaptive", least=85),
    Target("overload", "percent_of_capacity", "kpool-shed", least=95),
    Target("overload", "median_runs", "kpool-shed", most=3),
    Target("flood", "percent_in_time", "kpool-fair", least=100),
    Target("flood", "p99_runs", "kpool-fair", most=2),
    Target("workers", "ns", "kpool-64", ("kpool-2",), most=2),
    # Flat but for the caches; a scan would give 10.
    Target("queued", "ns", "kpool-1M", ("kpool-100k",), most=1.25),
    Target("remove", "ns", "kpool-1M", ("kpool-100k",), most=3),
    Target("cancel", "ns", "kpool-1M", ("kpool-100k",), most=3),
    Target("timers", "ms", "kpool-1M", ("kpool-100k",), most=15),
    Target("timers", "bytes_each", "kpool-1M", most=100),
    *(Target("idle", "wakeups_per_s", name, most=0) for name in KPOOLS[:2] + GROWING[:1]),
    Target("vm-empty", "mtasks_per_s", "kpool", ("workqueue",), least=2),
    Target("vm-empty-1", "mtasks_per_s", "kpool", ("kthread_worker",), least=0.7),
    Target("vm-nop-32", "mtasks_per_s", "kpool", ("io-wq",), least=1.2),
    Target("vm-nop-1", "mtasks_per_s", "kpool", ("io-wq",), least=1),
    Target("vm-read-32", "mtasks_per_s", "kpool", ("io-wq",), least=1),
    Target("vm-digest", "mb_per_s", "kpool", ("af_alg",), least=1),
    Target("vm-functions", "mtasks_per_s", "kpool-named", ("kpool-embedded",), least=0.9),
    Target("vm-functions", "syscalls", "kpool-named", most=0.01),
    Target("vm-stand-in", "wake_ups", "kpool", most=3),
    Target("vm-stand-in", "overlap_percent", "kpool", most=15),
    Target("vm-switch", "switch_ns", "kpool", ("no-pool",)),
    Target("vm-blocking", "ms", "kpool-on-block", tuple(FIXED), most=1.25),
    Target("vm-blocking", "mtasks_per_s", "kpool-on-block", ("kpool-java-rule",)),
)

# Benchmarks of kpoolctl, in NAME.sh, which print tables of their own.
SCRIPTS = ("hash", "list", "node")

UNITS = {
    "mtasks_per_s": "M tasks/s",
    "ns": "ns a task",
    "ms": "ms",
    "median_us": "median µs",
    "p99_us": "p99 µs",
    "cpu_us": "CPU µs a task",
    "peak_mib": "peak MiB",
    "shared_lines": "shared lines written a task",
    "locks": "locks a task",
    "threads": "most threads",
    "wake_ups": "futex wake-ups, 20 ms apart",
    "warm_wake_ups": "futex wake-ups, 2 ms apart",
    "overlap_percent": "% begun beside another",
    "switch_ns": "ns a switch",
    "schedule_ns": "ns a schedule",
    "cancel_ns": "ns a cancel",
    "bytes_each": "bytes beyond the task",
    "task_bytes": "bytes of a task",
    "cpu_us_per_s": "CPU µs a second",
    "wakeups_per_s": "wake-ups a second",
    "mb_per_s": "MB/s",
    "percent_of_best": "% of the best possible",
    "percent_of_capacity": "% of capacity in time",
    "percent_in_time": "% in time",
    "median_runs": "median wait, run times",
    "p99_runs": "p99 wait, run times",
    "switches": "switches",
    "syscalls": "system calls",
    "allocations": "allocations",
    "allocated_bytes": "bytes allocated",
}
HIGHER_IS_BETTER = ("mtasks_per_s", "mb_per_s")
