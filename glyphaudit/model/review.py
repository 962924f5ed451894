"""The review record: what a named person vouched for, for exactly these bytes."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Words = Annotated[str, Meta(pattern=r"\S")]


class Entry(Struct, frozen=True, kw_only=True):
    reviewer: Words
    at: str
    """ISO 8601, in UTC."""


class Attestation(Entry, frozen=True, kw_only=True):
    claim: str
    condition: str
    reason: Words
    sentence: str | None = None
    """For a claim of the recipient's: its sentence, since its id may mean another claim next time."""


class Waiver(Entry, frozen=True, kw_only=True):
    rule: str
    key: str | None = None
    """The warning's `Finding.key`. A waiver that was made in version 1 has none."""
    message: str
    """The warning as the reviewer read it."""
    reason: Words


class Note(Entry, frozen=True, kw_only=True):
    text: Words


class Decision(Entry, frozen=True, kw_only=True):
    outcome: Literal["accepted", "rejected"]


class Review(Struct, frozen=True, kw_only=True):
    schema_version: Literal[2]
    subject: str
    plan_sha256: str
    digests: dict[str, str | None]
    """Every audited file's SHA-256; None for one that could not be read."""
    attestations: tuple[Attestation, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    notes: tuple[Note, ...] = ()
    decisions: tuple[Decision, ...] = ()
    """At most one for each reviewer."""
    recipient_claims: tuple[str, ...] = ()
    """The sentences of the reviewer's own claims, as the audit worded them."""
