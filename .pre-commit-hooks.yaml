- id: aicr
  name: aicr
  description: Review what is staged against your criteria. Needs `aicr` on the PATH.
  entry: aicr review --staged --no-reviewers
  language: system
  pass_filenames: false
  stages: [pre-commit]
