"""`glyphaudit pack`: seal, sign and zip a folder."""
