"""The report in words: for the terminal, for Markdown and for a paper."""
