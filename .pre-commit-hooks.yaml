- id: stilltrue
  name: stilltrue
  description: Check that the notes that coding agents keep are still true.
  entry: stilltrue check --no-memory --allow-partial
  language: python
  # A change to any file can make a note stale, and so can a deletion, which pre-commit does not list.
  always_run: true
  pass_filenames: false
