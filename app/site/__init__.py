"""The pages of a matrix: served, or written as a static site or as Markdown."""
