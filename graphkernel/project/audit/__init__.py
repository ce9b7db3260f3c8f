"""A project's blind audit.

`record` is the file of clips and answers, and `ledger` ties that to the recordings as they are now. `drawing`
adds clips, `answers` and `tracks` take answers, and `sample` says which of those are a fair sample.
`auditor` joins them for `Project`.
"""
