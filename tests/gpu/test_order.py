"""What orders two accesses besides a barrier: a lock, and a wait for a stream."""

import contextlib
import threading

import numpy as np
import pytest
from numba import cuda

from pooledu import exercises, gpu
from pooledu.gpu import tracer
from pooledu.gpu.fallback import kernels, memory, runtime
from pooledu.gpu.numba_compat import patched


@cuda.jit
def locked_sum(lock, total, acquires, releases, waits):
    while cuda.atomic.cas(lock, 0, 0, 1) != 0 and waits:
        pass
    if acquires:
        cuda.threadfence()
    total[0] += 1
    if releases:
        cuda.threadfence()
    cuda.atomic.exch(lock, 0, 0)


def kinds(kernel, grid, block, *args):
    return {hazard.kind for hazard in gpu.trace(kernel)[grid, block](*args).hazards}


@pytest.mark.parametrize("grid, block", [(1, 4), (3, 2), (4, 1)])
@pytest.mark.parametrize("parts", [(1, 1, 1), (0, 1, 1), (1, 0, 1), (0, 0, 1), (1, 1, 0)])
def test_a_lock_needs_both_fences_and_its_wait(grid, block, parts):
    total = np.zeros(1)
    found = kinds(locked_sum, grid, block, np.zeros(1, np.int32), total, *parts)
    assert found == (set() if all(parts) else {"race"}) and total[0] == grid * block


def test_a_lock_for_each_thread_or_a_fence_for_one_block_guards_nothing_more():
    @cuda.jit
    def kernel(lock, total, apart):
        mine = cuda.grid(1) * apart
        while cuda.atomic.cas(lock, mine, 0, 1) != 0:
            pass
        cuda.threadfence_block()
        total[0] += 1
        cuda.threadfence_block()
        cuda.atomic.exch(lock, mine, 0)

    args = np.zeros(4, np.int32), np.zeros(1)
    assert kinds(kernel, 1, 4, *args, 0) == set()
    assert kinds(kernel, 1, 4, *args, 1) == kinds(kernel, 2, 2, *args, 0) == {"race"}


def test_the_last_block_may_read_what_the_others_have_published():
    @cuda.jit
    def kernel(parts, done, out):
        last = cuda.shared.array(1, np.int32)
        parts[cuda.grid(1)] = 1
        cuda.syncthreads()
        if cuda.threadIdx.x == 0:
            cuda.threadfence()
            last[0] = cuda.atomic.add(done, 0, 1) == cuda.gridDim.x - 1
            cuda.threadfence()
        cuda.syncthreads()
        if last[0] and cuda.threadIdx.x == 1:
            out[0] = parts.sum()

    assert not kinds(kernel, 3, 2, np.zeros(6), np.zeros(1, np.int32), out := np.zeros(1))
    assert out[0] == 6


def test_a_race_says_if_all_stored_the_same_value():
    @cuda.jit
    def kernel(out, step):
        out[0] = -1 - step * cuda.grid(1)

    told = [str(gpu.trace(kernel)[1, 2](np.zeros(1, int), step).hazards[0]) for step in (0, 1)]
    assert ["same value" in text for text in told] == [True, False]


def test_threads_that_reach_a_barrier_in_different_rounds():
    def by_for(out):
        for round_ in range(2):
            if cuda.threadIdx.x % 2 == round_:
                cuda.syncthreads()

    def by_while(out):
        round_ = 0
        while round_ < 2:
            round_ += 1
            if cuda.threadIdx.x % 2 == round_ - 1:
                continue
            cuda.syncthreads()

    def sound(out):
        t, round_ = cuda.threadIdx.x, 0
        for i in range(t, 8, 4):
            for _ in range(t):
                out[i] += 1
            cuda.syncthreads()
        for _ in range(2):
            for i in range(t + 1):
                if i == 0:
                    cuda.syncthreads()
        while round_ < 3:
            round_ += 1
            cuda.syncthreads()
            if t % 2:
                continue
            out[t] += 1

    found = [kinds(cuda.jit(kernel), 1, 4, np.zeros(8)) for kernel in (by_for, by_while, sound)]
    assert found == [{"barrier-divergence"}, {"barrier-divergence"}, set()]


@cuda.jit
def add_one(x, start):
    x[start + cuda.grid(1)] += 1


def launch(x, stream=0, start=0):
    kernels.configured(add_one, (1, 2, stream))(x, start)


@contextlib.contextmanager
def missing_waits():
    found = []
    with (
        patched(cuda, **memory.SERVED | runtime.SERVED),
        tracer.every_launch(lambda *_: 0) as watch,
    ):
        yield found
    found += watch.missing_waits


READS = [
    *(lambda a: a[0], lambda a: a[:2].sum(), lambda a: a + 1, np.sum, str, list),
    *(lambda a: a.tolist(), lambda a: np.allclose(a, 1), lambda a: np.concatenate([a, a])),
]


@pytest.mark.parametrize("read", READS)
@pytest.mark.parametrize("kind", ["pinned_array", "mapped_array", "managed_array"])
@pytest.mark.parametrize("waits", [True, False])
def test_the_host_must_wait_before_it_reads(kind, read, waits):
    with missing_waits() as found:
        host, stream = getattr(cuda, kind)(2), cuda.stream()
        host[:] = 0
        if kind == "pinned_array":
            launch(x := cuda.to_device(host, stream), stream)
            x.copy_to_host(host, stream)
        else:
            launch(host)
        assert host[:1].shape == (1,)  # a view reads nothing
        if waits:
            cuda.synchronize()
        read(host)
        stream.synchronize()
    assert {hazard.kind for hazard in found} == (set() if waits else {"missing-wait"})


def test_the_host_must_not_refill_pinned_memory_that_is_still_being_sent():
    with missing_waits() as found:
        pinned, plain = cuda.pinned_array(2), np.zeros(2)
        for host in (plain, pinned):
            cuda.to_device(host, cuda.stream())
            host[:] = 1
    [hazard] = found
    assert "the host writes memory that the copy to the device may still be reading" in str(hazard)
    assert hazard.source == "host[:] = 1"


def assigned(array):
    (copy := np.zeros(array.shape))[:] = array
    return copy


@pytest.mark.parametrize("read", [np.array, assigned, lambda a: np.asarray(a).sum()])
@pytest.mark.parametrize("kind", ["pinned_array", "managed_array", "pinned", "mapped"])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32", "uint64"])
@pytest.mark.parametrize("waits", [True, False])
def test_a_read_that_cannot_be_seen_does_not_get_the_result(kind, read, dtype, waits):
    with missing_waits() as found, contextlib.ExitStack() as stack:
        host = getattr(cuda, kind)(2, dtype) if "array" in kind else np.empty(2, dtype)
        host[:], stream = 0, cuda.stream()
        mapped = host if "array" in kind else stack.enter_context(getattr(cuda, kind)(host))
        if "pinned" in kind:
            cuda.to_device(np.ones(2, dtype)).copy_to_host(host, stream)
        else:
            launch(mapped, stream)
        if waits:
            stream.synchronize()
        got = read(host)
        stream.synchronize()
    assert host.tolist() == [1, 1] and np.array_equal(got, read(host)) == waits
    named = ["got was filled" in str(hazard) for hazard in found]
    assert named == ([] if waits else [True])


@pytest.mark.parametrize("dtype", ["uint8", "int16"])
@pytest.mark.parametrize("waits", [True, False])
def test_a_copy_of_narrow_integers_that_cannot_be_seen(dtype, waits):
    image = np.arange(30, dtype=dtype).reshape(5, 6)
    with missing_waits() as found:
        host, stream = cuda.pinned_array_like(image), cuda.stream()
        cuda.to_device(image).copy_to_host(host, stream)
        if waits:
            stream.synchronize()
        got = np.array(host)
        stream.synchronize()
    assert np.array_equal(host, image) and np.array_equal(got, image) == waits
    assert ["got was filled" in str(hazard) for hazard in found] == [True][waits:]


@pytest.mark.parametrize("waits", [True, False])
def test_a_write_that_cannot_be_seen_is_found_at_the_wait(waits):
    with missing_waits() as found, cuda.pinned(host := np.zeros(2)):
        cuda.to_device(host, stream := cuda.stream())
        if waits:
            stream.synchronize()
        host.fill(1)
        stream.synchronize()
    assert ["the host changed an array" in str(hazard) for hazard in found] == [True][waits:]


def test_later_jobs_and_other_elements_are_not_kept_waiting():
    with missing_waits() as found:
        host, first, second = cuda.managed_array(6), cuda.stream(), cuda.stream()
        host[:] = 0
        launch(host, first)
        launch(host[2:4], second)
        host[4:] = 7
        cuda.to_device(host[:2], first).copy_to_host(back := cuda.pinned_array(2), first)
        launch(host[:2], first)
        first.synchronize()
        assert (back.tolist(), host[:2].tolist()) == ([1, 1], [2, 2])
    assert not found and host.tolist() == [2, 2, 1, 1, 7, 7]


def test_a_copy_that_nothing_waits_for():
    with missing_waits() as found, cuda.pinned(host := np.zeros(2)):
        cuda.to_device(host).copy_to_host(host, cuda.stream())
    assert "nothing waits" in str(*found)


@pytest.mark.parametrize("order", ["none", "event", "early event", "host", "default", "halves"])
def test_two_streams_need_an_event_between_them(order):
    with missing_waits() as found:
        x, first, second = cuda.to_device(np.zeros(4)), cuda.stream(), cuda.stream()
        (event := cuda.event()).record(first)
        launch(x, first)
        if order == "event":
            event.record(first)
        if order == "host":
            first.synchronize()
        event.wait(second)
        launch(x, 0 if order == "default" else second, start=2 if order == "halves" else 0)
        x.copy_to_host()
    assert bool(found) == (order in ("none", "early event"))


def test_a_grader_fails_an_answer_that_does_not_wait():
    task = exercises.get("launch-the-way-back")
    source = task.solution().replace(".copy_to_host()", ".copy_to_host(host, stream)")
    head, last = source.rstrip().rsplit("\n", 1)
    result = last.split()[1].partition(".")[0]
    setup = f"    host, stream = cuda.pinned_array_like({result}), cuda.stream()"
    for wait, passes in [("stream.synchronize()", True), ("pass", False)]:
        lines = [head, setup, last.replace("return ", ""), f"    {wait}", "    return host"]
        exec("\n".join(lines), namespace := {})
        feedback = task.check(namespace[task.function_name])
        assert feedback.passed == passes, feedback
    assert "missing-wait" in repr(feedback)

    lines[-2:] = ["    early = np.array(host)", "    stream.synchronize()", "    return early"]
    exec("\n".join(lines), namespace := {})
    assert "early was filled" in repr(task.check(namespace[task.function_name]))


def test_a_launch_in_another_thread_is_traced_only_if_it_is_claimed():
    heard, go, arrays = [], threading.Event(), [np.zeros(3), np.ones(3)]
    other = threading.Thread(target=lambda: go.wait() and [launch(x) for x in arrays])
    other.start()
    with tracer.every_launch(
        lambda kernel, report: heard.append(kernel), lambda args: np.any(args[0:1] and args[0])
    ):
        go.set()
        other.join()
    assert heard == [add_one]
