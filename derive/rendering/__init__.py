"""Document to file: templates, escaping and line breaks. Holds no sentences."""
