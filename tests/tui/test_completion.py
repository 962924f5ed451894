"""The claim bar's completions, and the tree of a folder's files."""

import pytest
from glyphaudit_tui.completion import completions
from glyphaudit_tui.file_tree import tree

from glyphaudit.model.reading import FileReading
from glyphaudit.model.sentence import parse_sentence

VARIANTS = ["bert", "bow", "Neural Network", "best of 5"]
METRICS = ["accuracy", "val/mean_dice"]


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("ber", ["bert"]),
        ("neural n", ["Neural Network"]),
        ("net", ["Neural Network"]),
        ("bert b", ["bert beats", "bert is best"]),
        ("bow beats b", ["bow beats bert", 'bow beats "best of 5"']),
        ("bow beats bert ", ["bow beats bert in", "bow beats bert by"]),
        ("bow beats Neural Network in dice", ["bow beats Neural Network in val/mean_dice"]),
        ("bow has higher accuracy ", ["bow has higher accuracy than"]),
        ("bow has accuracy ", ["bow has accuracy >=", "bow has accuracy <="]),
        ("bow is at most 2 points w", ["bow is at most 2 points worse than"]),
        ("bow is within ", []),
        ("bow beats (", []),
    ],
)
def test_what_is_offered(typed, completed):
    start, offered = completions(typed, VARIANTS, METRICS)
    assert [typed[:start] + name for name in offered] == completed


def test_every_verb_completes_to_a_sentence_that_the_grammar_reads():
    verbs = completions("bow ", VARIANTS, METRICS)[1]
    assert len(verbs) == 7
    for verb in verbs:
        text = f"bow {verb} "
        while not parse_sentence(text):
            start, offered = completions(text, VARIANTS, METRICS)
            text = f"{text[:start]}{next(iter(offered), '0.1')} "
            assert len(text) < 80
        assert parse_sentence(text).candidate == "bow"


def test_runs_fold_by_pattern_but_never_across_variants_or_roles():
    files = [
        FileReading(path=f"out/{model}/seed_{seed}/test2.csv", role="results", variants=(model,))
        for model in ("resnet18", "resnet50")
        for seed in (0, 1, 10)
    ]
    unused = ["out/resnet50/seed_3/test2.csv", "README.md", *(f"plots/{name}.png" for name in "abcdefghi")]
    files += [FileReading(path=path, role="not used") for path in unused]
    assert [(node.guides + node.label, len(node.files)) for node in tree(files)] == [
        ("out/", 7),
        ("├ resnet18/seed_*/test2.csv", 3),
        ("└ resnet50/", 4),
        ("  ├ seed_*/test2.csv", 3),
        ("  └ seed_3/test2.csv", 1),
        ("plots/*.png", 9),
        ("README.md", 1),
    ]
