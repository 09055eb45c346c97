"""A Document as text, as HTML, as Markdown, and as JSON for the explorer to draw."""
