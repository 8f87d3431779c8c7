"""What a fused function may not do."""

import dataclasses
import functools

import numpy as np
import pytest
from fusing import Counted, whole
from helpers import each, values_of

import usmarray as xp


@each("look", [bool, float, xp.Array.item, xp.to_numpy, repr, np.from_dlpack, lambda x: x.data_ptr])
def test_the_elements_of_a_traced_array_cannot_be_seen(look):
    x = xp.ones(3, usm_type="host")
    with pytest.raises(TypeError, match=r"value or the memory of a traced array, as a branch"):
        xp.fuse(lambda x: x if look(xp.sum(x)) else -x)(x)
    assert values_of(x + 1) == [2, 2, 2]


@each("use", [lambda x: x if x > 0 else -x, lambda x: xp.zeros(xp.sum(x)), lambda x: xp.roll(x, x[0])])
def test_a_traced_array_is_neither_a_condition_nor_a_count(use):
    with pytest.raises(TypeError, match=r"value or the memory of a traced array"):
        xp.fuse(use)(xp.arange(3))


@pytest.mark.parametrize(
    "write",
    [
        lambda x: x.__iadd__(1),
        lambda x: x.__setitem__(0, 2),
        lambda x: x[1:].__imul__(2),
        lambda x: xp.exp(x * 2, out=x),
        lambda x: xp.positive(x, out=x),
        lambda x: xp.sum(x, out=x[0, ...]),
        lambda x: xp.put(x, xp.asarray([0]), 2),
    ],
)
def test_arguments_and_captured_arrays_cannot_be_written(write):
    x = xp.ones(3)
    with pytest.raises(ValueError, match="cannot write to its argument"):
        xp.fuse(write)(x)
    with pytest.raises(ValueError, match="cannot write to an array that it captured"):
        xp.fuse(lambda: write(x))()
    assert values_of(x) == [1, 1, 1]


@dataclasses.dataclass(slots=True)
class Position:
    place: xp.Array


@dataclasses.dataclass
class Particle(Position):
    speed: float

    @functools.cached_property
    def reach(self):
        return self.place + self.speed


@pytest.mark.parametrize(
    "write",
    [
        lambda state: state.update(new=1),
        lambda state: state.pop("history"),
        lambda state: state["history"].append(state["particle"].place),
        lambda state: setattr(state["particle"], "place", state["particle"].place + 1),
        lambda state: setattr(state["particle"], "speed", 3.0),
    ],
)
def test_containers_among_the_arguments_cannot_be_written(write):
    with pytest.raises(ValueError, match=r"^fuse: .*cannot write to a list, dict or dataclass"):
        xp.fuse(write)({"history": [], "particle": Particle(xp.ones(3), 2.0)})


def test_a_dataclass_may_have_slots_and_cached_properties():
    f = Counted(lambda particle: particle.reach * 2)
    f(Particle(whole(3), 2.0)), f(Particle(whole(4), 3.0))


def test_a_traced_array_is_useless_outside_its_function():
    kept = []
    xp.fuse(lambda x: kept.append(x * 2))(xp.ones(3))
    for use in (lambda x: x + 1, xp.sum, xp.sort, lambda x: x[0], xp.fuse(lambda x: x + 1)):
        with pytest.raises(TypeError, match="used outside its function"):
            use(kept[0])


def test_what_cannot_be_traced_is_refused():
    with pytest.raises(TypeError, match=r"^fuse: expected a function"):
        xp.fuse(3)
    with pytest.raises(TypeError, match=r"^fuse: an argument is a ndarray.*asarray"):
        xp.fuse(lambda x: x)(np.ones(3))
    with pytest.raises(TypeError, match=r"^fuse: the function returns a generator"):
        xp.fuse(lambda x: (x + k for k in range(2)))(xp.ones(3))
