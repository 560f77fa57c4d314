"""LaTeX and Unicode to trees: `tokens`, then `layout`, then `grammar` with the modules that it calls."""
