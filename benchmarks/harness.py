"""Times one job for us and for its peers, and prints the ratio."""

import time
from collections.abc import Callable

SECONDS_A_CONTENDER = 1.0


def best_time(job: Callable[[], object]) -> tuple[float, object]:
    """The shortest of repeated runs after one warm-up call, and the job's answer."""
    answer, times = job(), []
    time.sleep(0.2)  # Lets the idle threads of the previous contender stop spinning.
    while sum(times) < SECONDS_A_CONTENDER and len(times) < 2000:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times), answer


def race(
    name: str,
    ours: Callable[[], object],
    peers: dict[str, Callable[[], object]],
    target: float = 1.0,
    agree: Callable[[object, object], bool] = lambda ours, theirs: True,
) -> None:
    """Print our time, the peers' and the ratio to the fastest. agree(our answer, a peer's) must hold."""
    our_time, our_answer = best_time(ours)
    times = {}
    for peer, job in peers.items():
        times[peer], answer = best_time(job)
        if not agree(our_answer, answer):
            raise AssertionError(f"{name}: our answer falls short of {peer}'s")
    show(name, our_time, times, target)


def show(name: str, our_time: float, peer_times: dict[str, float], target: float = 1.0) -> None:
    """Print one row of results."""
    ratio = min(peer_times.values()) / our_time
    peers = ", ".join(f"{peer} {duration(seconds)}" for peer, seconds in peer_times.items())
    verdict = "" if ratio >= target else " MISSED"
    print(f"| {name} | {duration(our_time)} | {peers} | {ratio:.1f}x | {target:g}x{verdict} |", flush=True)


def duration(seconds: float) -> str:
    """A time to three digits, in a unit that suits it."""
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"
