"""The evaluations.npz of Stable-Baselines3's EvalCallback."""

import numpy as np

from glyphaudit.model import ReadError
from glyphaudit.readers.arrays import npy
from glyphaudit.readers.registry import InputFile
from glyphaudit.readers.table import Table


def read(file: InputFile) -> Table:
    """A row for each episode of the last evaluation.

    The best evaluation is not used, since it was chosen on these same episodes.
    """
    arrays = npy.read_npz(file.data)
    steps, returns = arrays["timesteps"], arrays["results"]
    if steps.ndim != 1 or returns.ndim < 2 or len(steps) != len(returns) or not returns.size:
        raise ReadError('does not hold a row of "results" for each of its "timesteps"')
    names = [
        name for name in ("results", "successes", "ep_lengths") if name in arrays and arrays[name].ndim > 1
    ]
    columns = {name: arrays[name][-1:].ravel() for name in names}
    return Table.of(columns | {"timesteps": np.repeat(steps[-1], returns[-1].size)}, line_word="episode")
