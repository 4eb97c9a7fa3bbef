# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The everyday uses beyond a stream of tasks, and the calls that act on many workers."""

from workload import Target, Workload, each

TIME = ("ns", "cpu_us")
BOTH = ("kpool", "kpool-cxx")
SHARING = ("plain", "named", "call", "strands", "futures", "members", "spawns")
CONTROLS = ("cancel", "cancel-wait", "interrupt", "retune")


def use(name: str, title: str, size: int, contestants: tuple[str, ...],
        metrics: tuple[str, ...] = TIME) -> Workload:
    workload = name.removesuffix("-small")
    return Workload(name, title, metrics, each(f"uses {{}} {workload} -n {size}", contestants))


def speedup(workload: str, ours: tuple[str, ...], theirs: tuple[str, ...],
            least: float) -> list[Target]:
    return [Target(workload, "mtasks_per_s", name, theirs, least=least) for name in ours]


FORKS = (*BOTH, "kpool-futures", "tbb")
FANS = (*BOTH, "kpool-invoke", "tbb", "openmp")
SIZE = (*TIME, "peak_mib")

WORKLOADS = (
    use("fib", "Fork-join: fib(27), for each spawn", 27, FORKS),
    use("fib-small", "Fork-join: fib(15), for each spawn", 15, FORKS),
    use("fan-out", "Fan out 16 pieces of 1 µs, and wait", 10_000, FANS),
    use("fan-out-small", "The same, 20 times", 20, FANS),
    use("round-trip", "Submit one future, and wait", 10_000, (*BOTH, "asio")),
    use("round-trip-small", "The same, 20 times", 20, (*BOTH, "asio")),
    use("event-loop", "Results through an event loop, 64 in flight", 200_000, ("kpool", "libuv")),
    use("event-loop-small", "The same, 500 in all", 500, ("kpool", "libuv")),
    use("strands-few", "Empty tasks on 4 strands", 300_000, (*BOTH, "asio")),
    use("strands-many", "Empty tasks on 100,000 strands", 300_000, (*BOTH, "asio")),
    use("create", "Create a pool, run one task, destroy it", 1000, (*BOTH, "asio")),
    use("posts", "A stream of C++ lambdas", 500_000, ("kpool-cxx", "tbb", "asio")),
    use("members", "A group of a million members", 1_000_000, (*BOTH, "tbb"), SIZE),
    use("indices", "A loop over 10^9 indices", 10**9, ("kpool", "tbb"), ("ms", "peak_mib")),
    Workload("sharing", "What many cores would contend for", ("shared_lines", "locks"),
             {f"kpool-{way}": f"sharing kpool {way}" for way in SHARING}),
    *(Workload(f"control-{call}", f"One {call}, by workers", TIME,
               {f"kpool-{n}": f"control kpool {call} -w {n}" for n in (200, 2000)})
      for call in CONTROLS),
)

TARGETS = (
    *speedup("fib", BOTH, ("tbb",), 2),
    *speedup("fib", ("kpool-futures",), ("tbb",), 1),
    *speedup("fan-out", BOTH, ("tbb", "openmp"), 1),
    *speedup("fan-out", ("kpool-invoke",), ("tbb", "openmp"), 0.6),
    *speedup("round-trip", BOTH, ("asio",), 5),
    Target("round-trip", "cpu_us", "kpool", ("asio",), most=1),
    *speedup("event-loop", ("kpool",), ("libuv",), 2),
    *speedup("strands-few", BOTH, ("asio",), 2),
    *speedup("strands-many", BOTH, ("asio",), 2),
    *speedup("create", BOTH, ("asio",), 0.6),
    *speedup("posts", ("kpool-cxx",), ("tbb", "asio"), 2),
    *speedup("members", BOTH, ("tbb",), 2),
    *(Target(name, "peak_mib", "kpool", most=16) for name in ("members", "indices")),
    *(Target("sharing", metric, "kpool-spawns", most=0.001) for metric in ("shared_lines", "locks")),
    *(Target(f"control-{call}", "ns", "kpool-2000", ("kpool-200",), most=2) for call in CONTROLS),
)
