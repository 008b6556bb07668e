(function_item) @extent
; Two copies of a closure have two types, which one `impl Trait` cannot stand for.
((function_item return_type: (_) @_type body: (block) @function) (#not-match? @_type "\\bimpl\\b"))
(function_item !return_type body: (block) @function)
; A macro may declare a name.
((expression_statement) @statement (#not-match? @statement "^[\\w:]+!"))
(for_expression body: (block) @block)
(while_expression body: (block) @block)
(loop_expression body: (block) @block)
(if_expression consequence: (block) @block)
(else_clause (block) @block)
(match_arm value: (block) @block)
(closure_expression body: (block) @block)
; Expressions, for a function whose `impl Trait` result keeps its body from being copied. These
; kinds seldom borrow from a temporary, which the block around a copy would drop.
(let_declaration pattern: (identifier) value: (_) @value)
((closure_expression body: (_) @value) (#not-match? @value "^\\{"))
(arguments [(char_literal) (string_literal) (integer_literal) (boolean_literal) (array_expression)] @value)
(mod_item body: (_) @module)

; A copy that fails to assign such a variable would be an error at its later use.
(block (let_declaration !value)) @whole

; These are evaluated at compile time, so no switch can choose in them at run time.
(function_item (function_modifiers "const")) @fixed
[(const_item) (static_item) (const_block) (enum_item) (array_type)] @fixed
(array_expression length: (_) @fixed)

[(impl_item) (inner_attribute_item) (inner_doc_comment_marker)] @unique
((attribute_item) @unique (#match? @unique "no_mangle|export_name|macro_export"))
