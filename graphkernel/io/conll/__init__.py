"""Text with a word a line: CoNLL-U, and the column files of the CoNLL shared tasks."""
