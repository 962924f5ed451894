from typing import Annotated

from glyphaudit.cli import options, session
from glyphaudit.render import schemas

Document = Annotated[schemas.Document, options.argument("DOCUMENT", "`plan`, `report` or `review`.")]


def schema(document: Document) -> None:
    """Print the JSON Schema of the plan, the report or the review record."""
    session.emit(schemas.render(document))
