"""Each variant's output beside its reference, with the words that only one of them has marked."""

import re
from difflib import SequenceMatcher

from glyphaudit.evidence.panels import Drawing, Passage, Piece, Shown
from glyphaudit.predictions.segments import Segments, normalised

_PUNCTUATION = r"!-/:-@\[-`{-~«»¿¡\u2010-\u2027\u3001-\u3011\uff01\uff0c\uff1f"
_WORD, _CHARACTER = re.compile(rf"[^\s{_PUNCTUATION}]+|\S"), re.compile(r"\S")
_LONGEST = 4000
"""The most characters that are compared, since the time can grow with the square of the length."""

Tokens = list[re.Match[str]]


def draw(shown: list[Shown], _plane: int | None) -> Drawing:
    """Each variant's output with the differing words marked, against the nearest of its references."""
    passages, longest = [], 0
    for one in shown:
        segments = one.predictions
        if not isinstance(segments, Segments) or not segments.true[one.row]:
            continue
        written, references = segments.written[one.row], segments.true[one.row]
        longest = max(longest, len(written), *map(len, references))
        output, words = _tokens(written, segments)
        choices = [(text, *_tokens(text, segments)) for text in references]
        matchers = [SequenceMatcher(None, own, words, autojunk=False) for _, _, own in choices]
        (reference, true, _), matcher = max(zip(choices, matchers, strict=True), key=lambda m: m[1].ratio())
        edits = [edit for edit in matcher.get_opcodes() if edit[0] != "equal"]
        passages += [
            Passage(one.name, "reference", _marked(reference, [true[e[1] : e[2]] for e in edits], "miss")),
            Passage(one.name, "output", _marked(written, [output[e[3] : e[4]] for e in edits], "extra")),
        ]
    cut = f" Only the first {_LONGEST:,} characters are compared." if longest > _LONGEST else ""
    note = f"Underlined words are in only one of the two texts.{cut}"
    return Drawing(note=note, passages=passages, replaces=("prediction", "reference"))


def _tokens(text: str, segments: Segments) -> tuple[Tokens, list[str]]:
    """The words' places, and the words as they are scored."""
    found = (_WORD if segments.tokenizer == "13a" else _CHARACTER).finditer(text[:_LONGEST])
    words = {token: normalised(token[0]) if segments.normalise else token[0] for token in found}
    return [token for token, word in words.items() if word], [word for word in words.values() if word]


def _marked(text: str, runs: list[Tokens], mark: str) -> list[Piece]:
    pieces, done = [], 0
    for run in filter(None, runs):
        pieces += [(text[done : run[0].start()], ""), (text[run[0].start() : run[-1].end()], mark)]
        done = run[-1].end()
    return [*pieces, (text[done:_LONGEST], "")] if text.strip() else [("(blank)", "")]
