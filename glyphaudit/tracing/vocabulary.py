"""The words of `vocabulary.toml`, and how a label or a key is cut into words."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files
from itertools import pairwise
from unicodedata import normalize

_DATA = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))

FILLER: list[str] = _DATA["filler"]
MEANINGS: dict[str, dict[str, list[str]]] = _DATA["meanings"]
METRIC_NAMES: dict[str, list[str]] = _DATA["metrics"]
CUES = {kind: re.compile("|".join(cues), re.IGNORECASE) for kind, cues in _DATA["cues"].items()}
COUNTS: dict[str, list[str]] = _DATA["counts"]
RANK = frozenset(_DATA["rank"])
AVERAGE = frozenset(_DATA["average"])
RATIO = frozenset(_DATA["ratio"])
REPEAT = rf"(?:{'|'.join(_DATA['repeat'])})(?:.?(?:id|idx|index))?|random.state"
"""A pattern for the word, in a title or a path, whose number tells one repeat of a run from another."""
DIFFERENCE = frozenset(word for kind in MEANINGS["difference"].values() for word in kind)
IGNORED = frozenset(FILLER) - frozenset(_DATA["run_names"])
GENERIC = IGNORED | frozenset(_DATA["generic"])

_COUNTING = frozenset(_DATA["counting"])
_SPELLINGS = {short: word for word, shorts in _DATA["spellings"].items() for short in shorts}
_OTHER_DATA = re.compile(rf"\b(?:{'|'.join(_DATA['other_data'])})\b", re.IGNORECASE)
_TEST = re.compile(r"\b(test|teszt|held.out)", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?")
_CAMEL = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")


@lru_cache(2**16)
def name_words(text: str) -> tuple[str, ...]:
    """A name's words, in lower case and in full: "Val_Acc@5" gives validation, accuracy and 5."""
    return tuple(_SPELLINGS.get(word, word) for word in _WORD.findall(normalize("NFKC", text).casefold()))


def plain_name(text: str) -> str:
    """The name without case and punctuation, so that "ResNet-50" and "resnet_50" are equal."""
    return "".join(filter(str.isalnum, text.casefold()))


def key_words(text: str) -> set[str]:
    """The words that a key can be found by. "RandomForest" is also found by either half."""
    found = set(name_words(text))
    if not text.islower():
        found.update(_SPELLINGS.get(word, word) for word in map(str.lower, _CAMEL.findall(text)))
    return found


@lru_cache(2**14)
def label_words(text: str) -> frozenset[str]:
    """The words that a label may appear as in a key: "Random Forest" also gives randomforest and rf."""
    written = name_words(text)
    found = key_words(text) | {first + second for first, second in pairwise(written)}
    if 1 < len(written) < 5:
        found |= {"".join(written), "".join(word[0] for word in written if word.isalpha())}
    return frozenset(found - IGNORED - {""})


@lru_cache(2**14)
def numbered_words(text: str) -> frozenset[str]:
    """Each word that a number follows, joined with that number."""
    return frozenset(
        word + after for word, after in pairwise(name_words(text)) if word.isalpha() and after[0].isdigit()
    )


@lru_cache(2**10)
def is_about_other_data(title: str) -> bool:
    """Whether a title is about a subset, or a split other than test.

    "Test results (chosen on validation)" is about the test set: it names that first.
    """
    other, test = _OTHER_DATA.search(title), _TEST.search(title)
    narrowed = re.search(r"(?i)\b(only|subset|slice|excluding|first \d+)\b", title)
    return bool(narrowed or (other and not (test and test.start() < other.start())))


def names_test(label: str, title: str) -> bool:
    """Whether a label such as "Test accuracy" names the test set, and the title does not narrow it."""
    rest = re.sub(r"(?i)\b(train|training|val|validation|dev)\b", "", title)
    return bool(_TEST.search(label)) and not is_about_other_data(rest)


def is_count(name: str) -> bool:
    """Whether a key such as "n_test" or "support" may hold a number of samples."""
    return not _COUNTING.isdisjoint(name_words(name))
