; What the TypeScript grammar spells in another way.
(formal_parameters [(identifier) @parameter (_ . (identifier) @parameter)])
(field_definition value: (_) @value)
((call_expression (optional_chain) @replace) (#set! with ""))
((array) @replace (#eq? @replace "[]") (#set! with "['XX']"))
