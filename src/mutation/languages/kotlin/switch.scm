; Only whole bodies are copied. After a switched part, a smart cast would hold only if it held in
; every copy.
(function_declaration) @extent
((function_declaration (function_value_parameters) . (_) @_type . (function_body (block) @function))
  (#not-eq? @_type "Unit"))
(function_declaration (function_value_parameters) . (function_body (block) @procedure))
; Without a declared type, the copies would widen the inferred one.
(function_declaration (function_value_parameters) . (_) . (function_body "=" (_) @statement))

; An inline function's code is compiled into its callers, which cannot see the helper.
((function_declaration (modifiers) @_modifiers) @fixed (#match? @_modifiers "\\binline\\b"))
((call_expression . (identifier) @unique) (#eq? @unique "contract"))
