"""Einstein's summation, as a sequence of matrix products."""

import itertools
import math
import re
import string
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import usmarray as xp

from .._core import Array, _as_strided, _check_cast
from .._types import Casting, DTypeLike, Order
from .rules import as_arrays, cast, cast_by_rule, into

__all__ = ["einsum"]

type Label = str | int  # a letter, or the place of an axis of the ellipsis, counted from the last


class _Term(NamedTuple):
    array: Array
    labels: list[Label]

    def arranged(self, *groups: Sequence[Label]) -> Array:
        """With an axis for each group of labels."""
        order = [self.labels.index(label) for group in groups for label in group]
        extents = dict(zip(self.labels, self.array.shape, strict=True))
        return xp.reshape(
            xp.permute_dims(self.array, order),
            [math.prod(extents[label] for label in group) for group in groups],
        )

    def summed_to(self, needed: Collection[Label]) -> "_Term":
        axes = [axis for axis, label in enumerate(self.labels) if label not in needed]
        kept = [label for label in self.labels if label in needed]
        return _Term(xp.sum(self.array, axes, self.array.dtype), kept) if axes else self


def einsum(
    *operands: Any,
    out: Array | None = None,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    casting: Casting = "safe",
    optimize: Any = False,
) -> Array:
    """The sums of products that subscripts such as "ij,jk->ik" describe.

    Pairs of operands are multiplied by `matmul`, always in an order that keeps the intermediate results
    small.
    """
    subscripts, given = (
        (operands[0], operands[1:]) if isinstance(operands[0], str) else _from_sublists(operands)
    )
    arrays = as_arrays(given, out)
    inputs, output = _parse(subscripts, arrays)
    # Promotion counts as safe, even where a device without fp64 narrows its result.
    is_checked = dtype is not None or casting != "safe"
    dtype = xp.result_type(*arrays, xp.bool if out is None else out) if dtype is None else dtype
    for x in arrays if is_checked else ():
        _check_cast(x.dtype, dtype, casting)
    extents = _extents(arrays, inputs)
    terms = [_simplified(cast(x, dtype), labels, extents) for x, labels in zip(arrays, inputs, strict=True)]

    def needed_beyond(*chosen: int) -> set[Label]:
        return set(output).union(*(term.labels for i, term in enumerate(terms) if i not in chosen))

    def cost(pair: tuple[int, int]) -> tuple[int, int]:
        """The growth in memory, and then the multiplications."""
        both = {label for i in pair for label in terms[i].labels}
        size = math.prod(extents[label] for label in both & needed_beyond(*pair))
        return size - sum(terms[i].array.size for i in pair), math.prod(extents[label] for label in both)

    terms = [term.summed_to(needed_beyond(i)) for i, term in enumerate(terms)]
    while len(terms) > 1:
        i, j = min(itertools.combinations(range(len(terms)), 2), key=cost)
        terms[i] = _contract(terms[i], terms[j], needed_beyond(i, j), extents)
        del terms[j]
    result = xp.asarray(terms[0].arranged(*([label] for label in output)), order=order)
    return result if out is None else into(out, cast_by_rule(result, out.dtype, casting))


def _from_sublists(operands: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """NumPy's other form: each array, a list of its labels as numbers, and perhaps those of the result."""
    letters = string.ascii_uppercase + string.ascii_lowercase

    def spell(labels: Sequence[Any]) -> str:
        if not all(label is ... or 0 <= label < len(letters) for label in labels):
            raise ValueError(f"the labels are {list(labels)}; keep them from 0 to {len(letters) - 1}")
        return "".join("..." if label is ... else letters[label] for label in labels)

    pairs = len(operands) // 2 * 2
    return ",".join(map(spell, operands[1:pairs:2])) + "".join(
        f"->{spell(each)}" for each in operands[pairs:]
    ), operands[:pairs:2]


def _parse(subscripts: str, arrays: Sequence[Array]) -> tuple[list[list[Label]], list[Label]]:
    left, arrow, right = subscripts.replace(" ", "").partition("->")
    parts = left.split(",")
    if len(parts) != len(arrays) or not all(
        re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", part) for part in [*parts, right]
    ):
        raise ValueError(
            f"the subscripts {subscripts!r} do not describe {len(arrays)} operands; "
            "give letters and at most one ... for each"
        )

    def expand(part: str, count: int) -> list[Label]:
        before, dots, after = part.partition("...")
        return [*before, *(range(-count, 0) if dots else ()), *after]

    spare = [x.ndim - len(part.replace("...", "")) for x, part in zip(arrays, parts, strict=True)]
    inputs = [expand(part, count) for part, count in zip(parts, spare, strict=True)]
    for x, part, labels in zip(arrays, parts, inputs, strict=True):
        if len(labels) != x.ndim:
            raise ValueError(
                f"the subscripts {part!r} do not fit shape {x.shape}; give a letter for each axis, or ..."
            )
    counts = Counter(left.replace(",", "").replace(".", ""))
    if not arrow:
        right = "..." + "".join(sorted(letter for letter in counts if counts[letter] == 1))
    letters = right.replace("...", "")
    if (
        len(set(letters)) < len(letters)
        or not counts.keys() >= set(letters)
        or (max(spare) > 0 and "..." not in right)
    ):
        raise ValueError(
            f"the result's subscripts are {right!r}; "
            "give letters of the operands once each, and ... if they have it"
        )
    return inputs, expand(right, max(spare))


def _extents(arrays: Sequence[Array], inputs: Sequence[Sequence[Label]]) -> dict[Label, int]:
    extents: dict[Label, int] = {}
    for x, labels in zip(arrays, inputs, strict=True):
        own = dict(zip(labels, x.shape, strict=True))
        for label, extent in zip(labels, x.shape, strict=True):
            known = extents.get(label, 1)
            if own[label] != extent or (known != extent and 1 not in (known, extent)):
                raise ValueError(
                    f"the shapes {[x.shape for x in arrays]} disagree on the length of "
                    f"{label if isinstance(label, str) else '...'}"
                )
            extents[label] = known if extent == 1 else extent
    return extents


def _simplified(x: Array, labels: Sequence[Label], extents: dict[Label, int]) -> _Term:
    """A view along the diagonals of repeated labels, without the axes that only broadcast."""
    strides: Counter[Label] = Counter()
    for label, extent, stride in zip(labels, x.shape, x.strides, strict=True):
        if extent == extents[label]:
            strides[label] += stride
    return _Term(_as_strided(x, [extents[label] for label in strides], list(strides.values())), list(strides))


def _contract(a: _Term, b: _Term, needed: set[Label], extents: dict[Label, int]) -> _Term:
    shared = [label for label in a.labels if label in b.labels]
    batch, summed = (
        [label for label in shared if (label in needed) == is_needed] for is_needed in (True, False)
    )
    rows, columns = ([label for label in term.labels if label not in shared] for term in (a, b))
    stack = [[label] for label in batch]
    left, right = a.arranged(*stack, rows, summed), b.arranged(*stack, summed, columns)
    labels = batch + rows + columns
    return _Term(
        xp.reshape(left @ right if summed else left * right, [extents[label] for label in labels]), labels
    )
