"""Results that are kept for as long as what they were made from: a scene, a mesh or a picture."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

Function = TypeVar("Function", bound=Callable[..., Any])


def kept_with_first_argument(function: Function) -> Function:
    """Positional arguments tell results apart, and keywords do not. A result must not refer to the first argument."""
    kept: WeakKeyDictionary[Any, dict[tuple[Any, ...], Any]] = WeakKeyDictionary()

    @wraps(function)
    def remembering(owner: Any, *arguments: Any, **options: Any) -> Any:
        results = kept.setdefault(owner, {})
        if arguments not in results:  # two threads may both do the work; the first result stays
            results.setdefault(arguments, function(owner, *arguments, **options))
        return results[arguments]

    return cast(Function, remembering)
