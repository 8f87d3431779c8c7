"""Random programs, mirrored in NumPy. They never synchronise, so all their order comes from the library."""

from contextlib import ExitStack
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
from helpers import USM_TYPES, host, keep_busy, on_cpu
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, consumes, invariant, precondition, rule

import usmarray as xp

HOME = xp.empty(0).device
QUEUES = [HOME.queue, xp.Queue(HOME), xp.Queue(HOME)]

queues = st.sampled_from(QUEUES)
usm_types = st.sampled_from(USM_TYPES)
shapes = st.tuples(*[st.sampled_from([1, 7, 64, 193])] * 2)
slices = st.sampled_from(np.s_[:, 1:, :-1, ::-1, ::2, -2::-3])
operations = st.sampled_from(["add", "subtract", "multiply", "bitwise_xor", "maximum"])


@dataclass
class Twins:
    """Matrices of int64, whose arithmetic is exact, with the same values and the same aliasing."""

    ours: xp.Array
    mirror: np.ndarray

    def __getitem__(self, key):
        return Twins(self.ours[key], self.mirror[key])

    def on(self, queue):
        return Twins(self.ours.to_device(queue), self.mirror)


def aligned(a, b):
    """The corners of `a` and `b` that have the same shape, on the queue of `a`."""
    corner = tuple(slice(min(sizes)) for sizes in zip(a.mirror.shape, b.mirror.shape, strict=True))
    return a[corner], b[corner].on(a.ours.sycl_queue)


def filled(arrays):
    return arrays.filter(lambda a: a.mirror.size > 0)


def blend(namespace, a, b):
    return namespace.where(a > b, a * 3 - b, b + 1), namespace.sum(a ^ b, axis=0, keepdims=True)


fused_blend = xp.fuse(lambda a, b: blend(xp, a, b))


class Program(RuleBasedStateMachine):
    arrays = Bundle("arrays")
    elements = Bundle("elements")

    def __init__(self):
        super().__init__()
        self.random = np.random.default_rng(0)
        self.host_views = []

    @rule(target=arrays, shape=shapes, queue=queues, usm_type=usm_types)
    def upload(self, shape, queue, usm_type):
        mirror = self.random.integers(-1000, 1000, shape)
        return Twins(xp.asarray(mirror, device=queue, usm_type=usm_type), mirror)

    @precondition(lambda _: on_cpu())
    @rule(target=arrays, shape=shapes)
    def import_from_numpy(self, shape):
        owner = self.random.integers(-1000, 1000, shape)
        self.host_views.append((owner, owner.copy()))
        return Twins(xp.from_dlpack(owner), self.host_views[-1][1])

    @rule(target=arrays, a=arrays, rows=slices, columns=slices, transpose=st.booleans())
    def view(self, a, rows, columns, transpose):
        a = a[rows, columns]
        return Twins(a.ours.T, a.mirror.T) if transpose else a

    @rule(target=arrays, a=arrays, queue=queues)
    def move(self, a, queue):
        return a.on(queue)

    @rule(target=arrays, a=arrays, queue=queues)
    def export_and_import(self, a, queue):
        producer = SimpleNamespace(__dlpack__=a.ours.__dlpack__, __dlpack_device__=a.ours.__dlpack_device__)
        imported = xp.from_dlpack(producer, device=queue, copy=False)
        assert imported.data_ptr == a.ours.data_ptr or a.mirror.size == 0
        return Twins(imported + 0, a.mirror.copy())

    @rule(target=arrays, a=arrays, usm_type=usm_types)
    def copy(self, a, usm_type):
        return Twins(xp.asarray(a.ours, usm_type=usm_type, copy=True), a.mirror.copy())

    @rule(target=arrays, a=arrays, b=arrays, name=operations)
    def compute(self, a, b, name):
        a, b = aligned(a, b)
        return Twins(getattr(xp, name)(a.ours, b.ours), getattr(np, name)(a.mirror, b.mirror))

    @rule(target=arrays, a=arrays, name=st.sampled_from(["cumulative_sum", "sort"]), axis=st.integers(0, 1))
    def compute_with_scratch(self, a, name, axis):
        return Twins(getattr(xp, name)(a.ours, axis=axis), getattr(np, name)(a.mirror, axis=axis))

    @rule(target=arrays, a=arrays, b=arrays, output=st.integers(0, 1))
    def compute_fused(self, a, b, output):
        a, b = aligned(a, b)
        return Twins(fused_blend(a.ours, b.ours)[output], blend(np, a.mirror, b.mirror)[output])

    @rule(target=arrays, a=arrays, b=arrays)
    def branch_on_a_value(self, a, b):
        a, b = aligned(a, b)
        return Twins(
            *(x + y if (x * 3 - y).sum() > 0 else x - y for x, y in [(a.ours, b.ours), (a.mirror, b.mirror)])
        )

    @rule(a=arrays, to=st.tuples(slices, slices), of=st.tuples(slices, slices))
    def step_a_stencil(self, a, to, of):
        target, source = aligned(a[to], a[of])
        for x, y in (target.ours, source.ours), (target.mirror, source.mirror):
            x[...] = (x + y * 2) % 1000

    @rule(a=arrays, b=arrays, name=operations)
    def update(self, a, b, name):
        a, b = aligned(a, b)
        getattr(xp, name)(a.ours, b.ours, out=a.ours)
        getattr(np, name)(a.mirror, b.mirror, out=a.mirror)

    @rule(a=arrays, to=st.tuples(slices, slices), of=st.tuples(slices, slices))
    def assign_within(self, a, to, of):
        target, source = aligned(a[to], a[of])
        target.ours[...] = source.ours
        target.mirror[...] = source.mirror.copy()

    @rule(target=arrays, a=arrays, mode=st.sampled_from(["raise", "clip"]))
    def shuffle_rows(self, a, mode):
        order = self.random.permutation(len(a.mirror))
        indices = xp.asarray(order, device=a.ours.device)
        xp.put(a.ours, indices, a.ours[::-1], axis=0, mode=mode)
        a.mirror[order] = a.mirror[::-1].copy()
        return Twins(xp.take(a.ours, indices, axis=0, mode=mode), a.mirror[order])

    def position_in(self, a):
        return tuple(int(self.random.integers(-n, n)) for n in a.mirror.shape)

    @rule(target=elements, a=filled(arrays))
    def take_an_element(self, a):
        return a[self.position_in(a)]

    @rule(element=elements, step=st.integers(1, 9))
    def update_an_element(self, element, step):
        element.ours += step
        element.mirror += step

    @rule(element=elements, a=filled(arrays))
    def store_an_element(self, element, a):
        position = self.position_in(a)
        a.ours[position], a.mirror[position] = element.ours.to_device(a.ours.device), element.mirror

    @rule(element=elements)
    def read_an_element(self, element):
        assert int(element.ours) == element.mirror

    @rule(a=filled(arrays))
    def swap_elements(self, a):
        i, j = self.position_in(a), self.position_in(a)
        for x in a.ours, a.mirror:
            x[i], x[j] = x[j], x[i]

    @rule(a=filled(arrays), axes=st.sampled_from([(0,), (1,), (0, 1)]), count=st.sampled_from([2, 9, 700]))
    def assign_through_repeated_indices(self, a, axes, count):
        repeats = self.random.integers(0, count // 2, count)
        key = tuple(
            self.random.integers(-n, n, count)[repeats] if axis in axes else slice(None)
            for axis, n in enumerate(a.mirror.shape)
        )
        values = self.random.integers(-1000, 1000, a.mirror[key].shape)
        a.ours[key], a.mirror[key] = values, values

    @rule(a=arrays, value=st.integers(-9, 9))
    def assign_through_a_mask(self, a, value):
        a.ours[a.ours % 3 == 0] = value
        a.mirror[a.mirror % 3 == 0] = value

    @rule(a=arrays)
    def export_to_numpy(self, a):
        if a.ours.usm_type != "device":
            self.host_views.append((np.asarray(a.ours), a.mirror))

    @precondition(lambda self: self.host_views)
    @rule(drop=st.booleans())
    def write_from_numpy(self, drop):
        for each in self.host_views.pop(0) if drop else self.host_views[-1]:
            each += 1

    @rule(queue=queues)
    def fall_behind(self, queue):
        keep_busy(queue)

    @rule()
    def empty_the_pools(self):
        xp.release_memory()

    @rule(a=consumes(arrays))
    def delete(self, a):
        del a.ours

    @rule(a=arrays)
    def download(self, a):
        np.testing.assert_array_equal(host(a.ours), a.mirror, strict=True)

    @invariant()
    def host_views_are_current(self):
        for view, mirror in self.host_views:
            assert np.array_equal(view, mirror)


class FusedProgram(Program):
    """The same programs within a fused block, with the same mirrors."""

    def __init__(self):
        super().__init__()
        self.block = ExitStack()
        self.block.enter_context(xp.fusing())

    def teardown(self):
        self.block.close()


TestPrograms, TestFusedPrograms = Program.TestCase, FusedProgram.TestCase
TestPrograms.settings = TestFusedPrograms.settings = settings(max_examples=60, stateful_step_count=60)
