"""Does the checkpoint give the predictions that were delivered?"""

from dataclasses import replace

from glyphaudit.checks.claims.rerun import AFTER, Replay, replay_checkpoints
from glyphaudit.checks.facts import Facts
from glyphaudit.checks.outcome import Outcome, Steps, error, warning
from glyphaudit.checks.rule import rule, scored_variants
from glyphaudit.model.words import count
from glyphaudit.predictions.masks import stack_of
from glyphaudit.storage.files import Blocked


@rule(
    "claims.replay",
    "The checkpoint reproduces the predictions",
    remedy="Export the predictions from the delivered checkpoint, in eval mode.",
    idle="it runs only with --replay",
    needs=("variants",),
    after=AFTER,
    contradicts="checkpoint",
    prepare=lambda facts, _: replace(facts, replays=replay_checkpoints(facts)),
)
def replay(facts: Facts) -> Steps:
    """With --replay, each checkpoint is loaded with weights_only=True and strict keys, and run in eval mode
    on the hashed inputs. Masks and labels must be the delivered ones, and logits agree within 1e-4; a pixel
    that close to the threshold is no mismatch. No code from the package runs.
    """
    if not facts.study.request.replay:
        return
    yield scored_variants(facts, AFTER)[1]
    if not any(one.variants for one in facts.replays):
        yield Outcome(reason="no variant names both a checkpoint and its inputs")
    for one in facts.replays:
        yield from _report(one)


def _report(one: Replay) -> Steps:
    if one.needs_model:
        yield Outcome(waits_for=f"it needs --model module:Class for {one.path}")
        yield warning(
            "claims.replay.no-model",
            f"{one.path} was not run again (--replay), because its model class is not known",
            path=one.path,
            remedy="Give --model module:Class.",
        )
    for source, what, stated, found, condition in one.conflicts:
        yield error(
            "claims.replay.metadata",
            f"{source} gives the {what} {stated}, but {one.path} has {found}",
            path=source,
            expected=str(found),
            found=str(stated),
            variants=one.variants,
            contradicts=condition,
            subject=what,
        )
    for run, examined, differing in one.reruns:
        yield Outcome(examined=examined)
        if differing:
            what = "masks" if stack_of(run) else "logits or labels"
            yield error(
                "claims.replay.mismatch",
                f"{one.path} does not reproduce the {what} of {run.name} "
                f"in {count(len(differing), 'sample')}",
                path=run.content_path,
                samples=differing,
                variants=(run.name,),
            )
    if isinstance(problem := one.problem, Blocked):
        yield Outcome(waits_for=problem.need)
    elif problem:
        yield error(
            "claims.replay.unreadable",
            str(problem),
            path=problem.path,
            variants=one.variants,
            remedy=problem.remedy,
        )
