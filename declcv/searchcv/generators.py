"""The random generators that a search's fits have in common, through which one fit changes the next."""

import pickle
import random
from typing import Any

import numpy as np

from declcv.core.content import Content
from declcv.engine.provenance import user_code

_LARGEST_CHOSEN_SEED = 2**64
"""NumPy takes 128 bits from the system when it is given no seed."""


def numpy_is_seeded() -> bool:
    """Whether the user has seeded NumPy's global generator, and so expects the same draws in each run."""
    # `np.random.seed` drops the seed sequence that the generator started with.
    sequence: Any = np.random.get_bit_generator().seed_seq  # type: ignore[attr-defined]
    return sequence is None or np.max(sequence.entropy) <= _LARGEST_CHOSEN_SEED


def draw_libsvm_seeds(count: int) -> None:
    """Advance NumPy's global generator as this many fits of an `SVC` without a `random_state` do."""
    for _ in range(count):
        np.random.randint(np.iinfo("i").max)


class GeneratorSnapshot:
    """The present states of the generators that some objects may draw from.

    These are NumPy's global generator if it is seeded, Python's if the objects have code of the user's, and
    any that the objects hold, as in a closure or a global of the notebook.
    """

    def __init__(self, objects: Any) -> None:
        finder = _GeneratorFinder(objects)
        generators = finder.generators
        if numpy_is_seeded():
            generators.append(np.random)
        if user_code(finder.code):
            generators.append(random)
        self._states = [(generator, _pickled_state(generator)) for generator in generators]

    def has_changed(self) -> bool:
        """Whether anything has drawn from one of the random generators since the snapshot."""
        return any(_pickled_state(generator) != state for generator, state in self._states)

    def restore(self) -> None:
        """Put each random generator back into its state at the snapshot, as if nothing had drawn from it."""
        for generator, state in self._states:
            if isinstance(generator, np.random.BitGenerator):
                generator.state = pickle.loads(state)
            elif hasattr(generator, "set_state"):
                generator.set_state(pickle.loads(state))
            else:
                generator.setstate(pickle.loads(state))


def _pickled_state(generator: Any) -> bytes:
    """A generator's state as bytes, since the arrays in it can't be compared with `==`."""
    if isinstance(generator, np.random.BitGenerator):
        return pickle.dumps(generator.state)
    if hasattr(generator, "get_state"):
        return pickle.dumps(generator.get_state(legacy=False))
    return pickle.dumps(generator.getstate())


class _GeneratorFinder(Content):
    """Lists the random generators that an object's pickle reaches."""

    def __init__(self, value: Any) -> None:
        self.generators: list[Any] = []
        super().__init__(value)

    def reducer_override(self, value: Any) -> Any:
        """Pickle's hook for every object that it reaches. Notes those that are random generators."""
        if type(value) is random.Random or isinstance(value, np.random.RandomState | np.random.BitGenerator):
            self.generators.append(value)
        return super().reducer_override(value)
