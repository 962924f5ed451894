"""pandas objects as tables."""

import numpy as np
import pandas as pd
import pytest

from glyphaudit.readers.tabular.frames import from_pandas

FRAME = pd.DataFrame({"site": ["a", "b"], "case": ["007", "8"], "score": [0.5, np.nan]})


@pytest.mark.parametrize(
    ("data", "ids"),
    [
        (FRAME.set_index("case"), ["007", "8"]),
        (FRAME.set_index("case", drop=False), ["007", "8"]),
        (FRAME.set_index(["site", "case"]), ["a/007", "b/8"]),
        (FRAME.set_index(["site", "case"])["score"].rename_axis([None, None]), ["a/007", "b/8"]),
        (pd.Series([0.5, None], [9, 4], name="score"), ["9", "4"]),
    ],
)
def test_an_index_is_the_id(data, ids):
    table = from_pandas(data)
    assert table.names(table.index).tolist() == ids
    np.testing.assert_equal(table.numbers("score"), [0.5, np.nan])


def test_a_frames_unnamed_index_leaves_the_id_to_its_columns():
    assert from_pandas(FRAME).index is None


@pytest.mark.parametrize("dtype", ["float32", "Int64", "boolean", "category", "object", "string"])
def test_every_type_of_column_gives_its_numbers_and_labels(dtype):
    table = from_pandas(pd.Series([1, None, 0], dtype=object).astype(dtype))
    np.testing.assert_equal(table.numbers("value"), [1, np.nan, 0])
    assert table.labels("value").tolist() == ["1", "", "0"]


def test_a_column_may_mix_types():
    assert from_pandas(pd.Series([1, "cat", pd.NA])).column("value").tolist() == ["1", "cat", ""]


def test_the_digest_follows_the_content():
    def digest(frame):
        return from_pandas(frame).sha256()

    assert (
        digest(FRAME)
        == digest(pd.concat([FRAME[:1], FRAME[1:]]))
        == digest(FRAME.astype({"site": "category"}))
    )
    changed = [
        FRAME,
        FRAME[::-1],
        FRAME.fillna(0),
        FRAME.replace("007", "7"),
        FRAME.rename(columns=str.upper),
    ]
    assert len(set(map(digest, changed))) == len(changed)
