"""Is the delivered checkpoint the one that the package's documents describe?"""

from collections import defaultdict

from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error
from glyphaudit.checks.rule import rule
from glyphaudit.model.words import listing
from glyphaudit.storage.manifest import normal_digest, normal_path

_REPLACED = "manifest.card.replaced"


def replaced_checkpoint(facts: Facts, digest: str) -> str | None:
    """The checkpoint that was already reported as having replaced the one with this digest, or None."""
    reported = (one for one in facts.findings if one.code == _REPLACED)
    return next((one.path for one in reported if (one.expected or "").startswith(digest)), None)


def _absent_digests(facts: Facts) -> dict[str, list[str]]:
    """Each checkpoint digest that fits no file, with the documents that name it."""
    held = facts.study.documents
    named = {card.path: card.text("checkpoint_sha256") for card in held.cards}
    named |= {path: record.checkpoint_sha256 for path, record in held.load_records.items()}
    named |= {path: log.checkpoint_sha256 for path, log in held.training_logs.items()}
    named |= {path: str(trace.get("checkpoint_sha256") or "") for path, trace in held.traces.items()}
    absent = defaultdict(list)
    for path, digest in named.items():
        if digest and normal_digest(digest) not in facts.checkpoint_digests.values():
            absent[normal_digest(digest)].append(path)
    return absent


def _subject_of(facts: Facts, documents: list[str]) -> str | None:
    """The one checkpoint that these documents are about, if the package shows which."""
    records = [record for path, record in facts.study.documents.load_records.items() if path in documents]
    outputs = {normal_path(name) for record in records for name in record.outputs}
    made = [run.name for run in facts.study.runs if outputs & set(run.paths)]
    candidates = {path for name in made for path in facts.checkpoints_of(name)} or {*facts.checkpoint_digests}
    return candidates.pop() if len(candidates) == 1 else None


def _replaced(facts: Facts, path: str, digest: str, documents: list[str]) -> Outcome:
    return error(
        _REPLACED,
        f"{path} is not the checkpoint that {listing(documents)} name",
        path=path,
        expected=digest,
        found=facts.digest_of(path),
        variants=tuple(run.name for run in facts.study.runs if path in facts.checkpoints_of(run.name)),
        remedy="Deliver the checkpoint that made the predictions, or export everything again from this one.",
    )


@rule(
    "manifest.card",
    "The model card names the delivered checkpoint",
    remedy="Write the card for the checkpoint that is delivered.",
    idle="no card names a checkpoint that the package holds",
    needs=("documents",),
    contradicts="checkpoint",
)
def card(facts: Facts) -> Steps:
    """The hash in the card, and in its evaluation, must be a checkpoint's in the package. Otherwise the card
    describes another model. Where several documents agree on a hash that the checkpoint lacks, it is the
    checkpoint that was replaced.
    """
    replaced = set()
    for digest, documents in _absent_digests(facts).items():
        if len(documents) > 1 and (path := _subject_of(facts, documents)) and facts.digest_of(path):
            replaced.add(digest)
            yield _replaced(facts, path, digest, documents)
    main = facts.package.path_of("checkpoint")
    held = {path: d for path, d in facts.checkpoint_digests.items() if d and main in (None, path)}
    for one in facts.study.documents.cards if held else ():
        evaluation = one.fields.get("evaluation")
        evaluated = evaluation.get("checkpoint_sha256") if isinstance(evaluation, dict) else ""
        named = filter(None, (one.text("checkpoint_sha256"), evaluated))
        for digest in dict.fromkeys(normal_digest(str(name)) for name in named):
            yield Outcome(examined=1)
            if digest not in held.values() and digest not in replaced:
                yield error(
                    "manifest.card.checkpoint",
                    f"{one.path} names another checkpoint than {listing(held, word='or')}",
                    path=one.path,
                    expected=next(iter(held.values())),
                    found=digest,
                    subject=digest,
                )
