- id: glyphaudit
  name: glyphaudit
  description: Check that a model evaluation's files support its claims.
  entry: glyphaudit check --headless
  language: python
  # A package is audited whole, and a deleted file matters as much as a changed one.
  pass_filenames: false
  always_run: true
- id: glyphaudit-trace
  name: glyphaudit trace
  description: Check the numbers in the repository's reports against its result files.
  entry: glyphaudit trace
  language: python
  # A changed result file can make any report wrong.
  pass_filenames: false
  always_run: true
