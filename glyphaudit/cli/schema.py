import click

from glyphaudit.cli import session
from glyphaudit.render import schemas


@click.command(params=[click.Argument(["document"], type=click.Choice(list(schemas.TYPES)))])
def schema(document: schemas.Document) -> None:
    """Print the JSON Schema of the plan, the report or the review record."""
    session.emit(schemas.render(document))
