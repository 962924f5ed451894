"""The quick JSON parser gives what the standard one does, and hides no repeated key."""

import json

import pytest

from glyphaudit.model import ReadError
from glyphaudit.storage import parsing


@pytest.mark.parametrize(
    "source",
    ['{"a": NaN, "b": 1e999}', '["\\ud800", 18446744073709551616, -0.0]', '{"a:": "b:c", "d": "\\u003a"}'],
)
def test_values_are_those_of_the_standard_parser(source):
    assert repr(parsing.parse_json(source)) == repr(json.loads(source))
    assert repr(parsing.json_lines(f"1\n\n{source}".encode())) == repr([(1, 1), (3, json.loads(source))])


@pytest.mark.parametrize(
    "source", ['{"a": 1, "a": 2}', '{"a": 1, "a": "\\u003a"}', '{"a": ":", "\\u0061": 2}']
)
def test_a_repeated_key_is_kept(source):
    [(_, record)] = parsing.json_lines(source.encode())
    assert len(record.pairs) == len(parsing.parse_json(f"[{source}]")[0].pairs) == 2
    with pytest.raises(ReadError, match='gives the key "a" twice'):
        parsing.json_object(source.encode())
