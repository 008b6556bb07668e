; Patterns for JavaScript only, since the TypeScript grammar has other nodes for these constructs.
(formal_parameters [(identifier) @parameter (_ . (identifier) @parameter)])
(field_definition value: (_) @value)
((call_expression (optional_chain) @replace) (#set! with ""))
((array) @replace (#eq? @replace "[]") (#set! with "['XX']"))
