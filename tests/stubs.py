"""mypy checks this file against the stubs, as it would a user's. An ignore that is not needed is an error."""

from typing import assert_type

import usmarray as xp

x = xp.asarray([1.0])
assert_type(x.reshape(2, -1).astype(xp.float32).sum(0, keepdims=True).transpose() + 1, xp.Array)
assert_type(x.nonzero(), tuple[xp.Array, ...])
assert_type(xp.where(x > 0), tuple[xp.Array, ...])
assert_type(xp.where(x > 0, xp.pad(x, 0), 0), xp.Array)
assert_type(xp.top_k(xp.hstack([x, xp.zeros((2, 1), device="cpu")]), 2).indices, xp.Array)
assert_type(xp.quantile(x, 0.5).to_device("cpu"), xp.Array)
xp.sum(x, keepdims="yes")  # type: ignore[arg-type]
xp.hstack([x], axis=0)  # type: ignore[call-arg]
x.sum(axis="rows")  # type: ignore[arg-type]
x.no_such_method()  # type: ignore[attr-defined]
