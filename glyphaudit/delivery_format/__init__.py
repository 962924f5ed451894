"""What delivery format 1.1 adds to the rules. Its checks find nothing in files of any other format."""

from glyphaudit.checks.rule import Extension
from glyphaudit.delivery_format import pairing, schema
from glyphaudit.delivery_format.relaxations import relaxations

EXTENSION = Extension(
    checks={
        "schema.readable": schema.version,
        "schema.masks": schema.binary_masks,
        "schema.boxes": schema.boxes,
        "schema.derived": schema.pixel_counts,
        "schema.consistent": schema.headers,
        "pairing.agreement": pairing.scenes_and_views,
        "pairing.groups": pairing.one_label_per_scene,
    },
    relaxations=relaxations,
)
