"""`glyphaudit init`: survey a folder and write a plan for it."""
