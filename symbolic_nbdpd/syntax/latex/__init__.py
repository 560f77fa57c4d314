"""LaTeX and Unicode to trees: `lexer`, then `layout`, then `grammar` with the modules that it calls."""
