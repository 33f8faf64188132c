"""The tables of a comparison: one model, rendered for a terminal, as Markdown or as LaTeX."""
