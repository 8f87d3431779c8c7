"""Random programs that read, write and drop overlapping views, run eagerly and fused.

Half of them seldom look at a value, so long lists of work stay deferred.
"""

import itertools
import random

import numpy as np
import pytest
from helpers import assert_matches, chance, each, host

import usmarray as xp

pytestmark = pytest.mark.usefixtures("queued")

SIDE = 40
CUTS = np.s_[:, ::-1, 1:, :-1]


class Program:
    """Statements on a few variables: square matrices of integers, whose arithmetic is exact."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        values = np.random.default_rng(seed).integers(-99, 99, (5, SIDE, SIDE))
        self.variables = [xp.asarray(each, self.dtype(), usm_type="shared") for each in values]
        self.numpy_views = []

    def dtype(self):
        return self.random.choice([xp.int32] * 4 + [xp.int16, xp.int64])

    def view(self, side):
        x = self.random.choice(self.variables)
        cuts = CUTS[:2] if side == SIDE else CUTS[2:]
        x = x[tuple(self.random.choices(cuts, [5, 1], k=2))]
        return x.T if self.random.random() < 0.1 else x

    def expression(self, side, depth=2):
        if depth == 0 or self.random.random() < 0.25:
            return self.view(side)

        def operand():
            return self.expression(side, depth - 1)

        axis, number = self.random.choice([0, 1, None]), self.random.randint(1, 3)
        forms = [
            lambda: operand() + operand(),
            lambda: operand() - operand(),
            lambda: operand() * number,
            lambda: operand() ^ operand(),
            lambda: xp.where(operand() > number, operand(), number),
            lambda: xp.copy(operand()),
            lambda: xp.astype(operand(), self.dtype()),
            lambda: xp.full_like(operand(), number),
            lambda: operand() + xp.max(operand(), axis=axis, keepdims=True),
            lambda: operand() - xp.sum(operand(), axis=axis, dtype=xp.int32) * number,
            lambda: operand()[::-1],
            lambda: xp.roll(operand(), number, axis=axis),
        ]
        return self.random.choices(forms, [6, 6, 6, 6, 3, 3, 2, 1, 1, 1, 1, 0.3])[0]()

    def bind(self, _):
        self.variables[self.random.randrange(5)] = self.expression(SIDE)

    def assign(self, side):
        self.view(side)[...] = self.expression(side)

    def update(self, side):
        x = self.view(side)
        x += self.expression(side, self.random.randint(0, 2))

    def swap(self, side):
        x, y = self.view(side), self.view(side)
        x[...], y[...] = xp.copy(y), xp.copy(x)

    def assign_a_row(self, side):
        self.view(side)[self.random.randrange(side)] = self.expression(side, 1)[0]

    def reduce_into(self, side):
        xp.min(self.expression(side), axis=0, out=self.view(side)[1])

    def assign_through_a_mask(self, side):
        x = self.view(side)
        x[x > self.expression(side, 1)] = 7

    def scatter(self, side):
        self.view(side)[[1, 0, 1]] = self.expression(side)[:3]

    def branch(self, side):
        self.update(side) if xp.sum(self.expression(side)) > 0 else self.bind(side)

    def sort(self, _):
        self.variables[self.random.randrange(5)] = xp.sort(self.expression(SIDE))

    def export(self, side):
        self.numpy_views = [*self.numpy_views[-1:], np.asarray(self.view(side))]

    def write_from_numpy(self, _):
        if self.numpy_views:
            self.numpy_views.pop(0)[...] //= 2

    def run(self):
        common = [self.bind, self.assign, self.update] * 4
        common += [self.swap, self.assign_a_row, self.reduce_into, self.assign_through_a_mask]
        rare = [
            self.scatter,
            self.branch,
            self.sort,
            self.export,
            self.write_from_numpy,
            self.write_from_numpy,
        ]
        rarity = self.random.choice([0.05, 0.4])
        for _ in range(self.random.choice([2, 5, 20, 150])):
            statement = self.random.choice(rare if self.random.random() < rarity else common)
            statement(self.random.choice([SIDE, SIDE, SIDE - 1]))
        return tuple(self.variables)


def aliasing(arrays):
    pairs = itertools.combinations(map(np.asarray, arrays), 2)
    return [x.strides for x in arrays], [np.may_share_memory(a, b) for a, b in pairs]


@each("block", range(10))
def test_a_program_does_the_same_when_it_is_fused(block):
    for seed in (chance.getrandbits(32) for _ in range(40)):
        eager, fused = Program(seed), Program(seed)
        given = tuple(eager.variables), tuple(fused.variables)
        if seed % 2:
            given = (), ()  # so that the inputs may die
        want, got = eager.run() + given[0], xp.fuse(fused.run)() + given[1]
        assert_matches(got, host(want), f"seed {seed}")
        assert aliasing(got) == aliasing(want), f"seed {seed}"
