"""`glyphaudit report`: write report.md and the model card's evaluation."""
