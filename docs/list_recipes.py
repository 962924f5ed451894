"""Rewrite the list at the end of docs/recipes.md from the built-in recipes: python docs/list_recipes.py"""

from pathlib import Path

from glyphaudit.meaning.recipes import Recipe, built_in

PAGE = Path(__file__).with_name("recipes.md")
HEADING = "## Built-in recipes\n"


def _names(recipe: Recipe) -> str:
    """What a claim can call the recipe's results."""
    results = [] if recipe.refuse else [*recipe.roles.get("score", ()), *recipe.aliases]
    return ", ".join(f"`{name}`" for name in results)


def page() -> str:
    """The page as it should be."""
    lines = ["| Tool | What is read | Names of its scores |", "|---|---|---|"]
    by_tool: dict[str, list[Recipe]] = {}
    for recipe in built_in():
        by_tool.setdefault(recipe.name, []).append(recipe)
    for tool, layouts in sorted(by_tool.items(), key=lambda pair: pair[0].lower()):
        lines.append(f"| {tool} | {'<br>'.join(one.about for one in layouts)} | {_names(layouts[0])} |")
    written = PAGE.read_text(encoding="utf-8").partition(HEADING)[0]
    return "\n".join([written + HEADING, *lines, ""])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
