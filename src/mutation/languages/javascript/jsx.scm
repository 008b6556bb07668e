(jsx_text) @markup
((jsx_attribute . (_) @_name) @markup (#match? @_name "^(className|class|style|sx|key|data-testid)$"))
(jsx_attribute (jsx_expression)) @removable
(jsx_expression (_) @value)
