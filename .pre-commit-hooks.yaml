- id: stilltrue
  name: stilltrue
  description: Check that a commit leaves the notes that coding agents keep true.
  entry: stilltrue check --staged
  language: python
  # A change to any file can make a note stale, and so can a deletion, which pre-commit does not list.
  always_run: true
  pass_filenames: false
  stages: [pre-commit]
  # Warnings, and the notes to reread, come with a check that passes.
  verbose: true
  minimum_pre_commit_version: "3.2.0"
