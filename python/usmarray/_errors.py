"""Errors name the function that the user called."""

import re
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def blamed_on(function: str) -> Iterator[None]:
    """Errors about arguments that are raised within the block name `function`, and no other."""
    try:
        yield
    except (OverflowError, TypeError, ValueError) as error:
        error.args = (f"{function}: {re.sub(r'^\w+: ', '', str(error))}",)
        raise
