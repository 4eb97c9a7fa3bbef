# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The terms in which a plan is written."""

from dataclasses import dataclass
from typing import Iterable

PEERS = ("glib", "libuv", "asio", "tbb", "java")
RATE = ("mtasks_per_s", "ns", "cpu_us")


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    metrics: tuple[str, ...]  # the first is the headline
    commands: dict[str, str]  # by contestant
    in_vm: bool = False
    counted: bool = False  # has an untimed run, for counts a task


@dataclass(frozen=True)
class Target:
    """Our median, divided by the best of theirs if any are named, lies within the bounds."""

    workload: str
    metric: str
    ours: str
    theirs: tuple[str, ...] = ()
    least: float | None = None
    most: float | None = None


def each(command: str, contestants: Iterable[str]) -> dict[str, str]:
    return {name: command.format(name) for name in contestants}
