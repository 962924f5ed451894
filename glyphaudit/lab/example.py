"""Find the example package that ships with glyphaudit."""

from pathlib import Path


def shipped() -> Path:
    """The example's folder: in `glyphaudit_demo` when installed from a wheel, or at the top of a checkout."""
    top = Path(__file__).resolve().parents[2]
    installed = top / "glyphaudit_demo" / "delivery"
    return installed if installed.is_dir() else top / "delivery"
