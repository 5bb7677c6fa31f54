"""The content of an arbitrary object, for those that neither a name nor a `repr` identifies."""

import hashlib
import inspect
import logging
import sys
import uuid
from types import SimpleNamespace
from typing import Any

import cloudpickle

_INFRASTRUCTURE = sys.stdlib_module_names | {"cloudpickle"}


class Content(cloudpickle.Pickler):
    """Hashes an object's pickle, which holds an array's values and a lambda's code, closure and globals.

    Equal objects may get different keys, which only costs sharing. Different objects never get the same.
    """

    def __init__(self, value: Any) -> None:
        """Pickle the value straight into a hash, which becomes `key`."""
        digest = hashlib.sha256()
        super().__init__(SimpleNamespace(write=digest.update))
        self.code: list[Any] = []
        """The classes and functions in the object, other than Python's own."""
        try:
            self.dump(value)
            self.key = digest.hexdigest()
        except Exception:  # What can't be pickled can't be compared, so it equals nothing.
            logging.getLogger(__name__).debug("can't pickle a %s", type(value).__name__, exc_info=True)
            self.key = uuid.uuid4().hex

    def reducer_override(self, value: Any) -> Any:
        """Note the class or function behind each object that is pickled."""
        code = value if inspect.isclass(value) or inspect.isroutine(value) else type(value)
        if (getattr(code, "__module__", None) or "builtins").partition(".")[0] not in _INFRASTRUCTURE:
            self.code.append(getattr(code, "__func__", code))
        return super().reducer_override(value)
