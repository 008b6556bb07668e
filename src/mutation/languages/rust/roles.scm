; Structure
(block) @block
(source_file (_) @statement)
(block (_) @statement)
(declaration_list (_) @statement)
(match_arm) @statement
[(function_item) (closure_expression)] @function
(array_expression (_) @entry !length)

; Names
([(function_item name: (_) @name) (const_item name: (_) @name) (static_item name: (_) @name)
  (struct_item name: (_) @name) (enum_item name: (_) @name) (type_item name: (_) @name)
  (trait_item name: (_) @name) (macro_definition name: (_) @name)])
(let_declaration pattern: [(identifier) @name (_ (identifier) @name)])
(use_declaration argument: (scoped_identifier name: (_) @name))
(use_list (identifier) @name)
(field_declaration name: (_) @member)
(enum_variant name: (_) @member)
(parameter pattern: (identifier) @parameter)
(closure_parameters (identifier) @parameter)
(for_expression pattern: [(identifier) @parameter (_ (identifier) @parameter)])
(tuple_struct_pattern "(" (identifier) @parameter)
(call_expression function: [(identifier) @callee (field_expression field: (_) @callee) (scoped_identifier name: (_) @callee)])
(token_tree (identifier) @callee . (token_tree . "("))
(impl_item trait: (_) body: (_ (function_item) @hooked))

; What needs no test
[(use_declaration) (extern_crate_declaration) (mod_item !body)] @import
[(type_item) (associated_type) (function_signature_item) (foreign_mod_item) (union_item)
 (visibility_modifier) (lifetime) (type_parameters) (where_clause) (inner_attribute_item)] @type
(struct_item ["struct" "{" "}" ";"] @type)
(struct_item name: (_) @type)
(enum_item "enum" @type name: (_) @type)
(enum_variant !value) @type
[(field_declaration) (ordered_field_declaration_list)] @type
(trait_item "trait" @type name: (_) @type)
(trait_bounds) @type
(impl_item "impl" @type type: (_) @type)
(impl_item trait: (_) @type "for" @type)
(mod_item "mod" @import name: (_) @import)
(function_modifiers ["const" "unsafe"] @type)
(parameter ":" @type type: (_) @type)
(function_item "->" @type return_type: (_) @type)
(let_declaration ":" @type type: (_) @type)
(mutable_specifier) @type
(reference_expression "&" @type)
((attribute_item (attribute . (_) @_name)) @type
  (#match? @_name "^(derive|inline|cold|must_use|allow|expect|warn|deny|forbid|doc|deprecated|cfg|cfg_attr|non_exhaustive|repr|track_caller|macro_use|macro_export|rustfmt::skip)$"))
((expression_statement (macro_invocation macro: (_) @_name)) @log
  (#match? @_name "^((log|tracing)::)?(trace|debug|info|warn|error)$"))
((macro_invocation macro: (_) @_name (token_tree) @message)
  (#match? @_name "^(panic|unreachable|unimplemented|todo|(anyhow::)?(bail|anyhow))$"))
((macro_invocation macro: (_) @_name (token_tree "," . (string_literal) @message))
  (#match? @_name "^((debug_)?assert|(anyhow::)?ensure)$"))
((call_expression function: (field_expression field: (_) @_name) arguments: (arguments (_) @message))
  (#match? @_name "^(expect|context|with_context)$"))

; Where faults go
((expression_statement) @effect (#match? @effect ";$"))
(expression_statement [(for_expression) (while_expression) (if_expression condition: (let_condition) !alternative)]) @effect
(attribute_item) @removable
(let_declaration value: (_) @value)
(return_expression (_) @value)
(field_initializer value: (_) @value)
(const_item value: (_) @value)
(match_arm value: (_) @value (#not-match? @value "^(\\{|return\\b|break\\b|continue\\b)"))
(closure_expression body: (_) @value (#not-match? @value "^\\{"))
(block [(call_expression) (identifier) (field_expression) (binary_expression) (struct_expression)
  (tuple_expression) (macro_invocation) (reference_expression) (unary_expression) (try_expression)
  (await_expression) (index_expression) (type_cast_expression) (scoped_identifier)
  (assignment_expression) (compound_assignment_expr)] @value .)
((call_expression function: (identifier) @_name arguments: (arguments . (_) @value .))
  (#match? @_name "^(Ok|Some)$"))
((function_item return_type: (_) @_type body: (block (_) @condition .))
  (#eq? @_type "bool") (#not-match? @condition "^(true|false|//)|;$"))
((function_item return_type: (_) @_type body: (block (_) @replace .))
  (#match? @_type "(^|::)Result\\b") (#not-match? @replace "^(Ok\\(|//)|;$")
  (#set! with "if true { Ok(Default::default()) } else { {} }")
  (#set! what "return an empty success"))
(if_expression condition: (_) @condition (#not-match? @condition "\\blet\\b"))
(match_pattern condition: (_) @condition (#not-match? @condition "\\blet\\b"))
(while_expression condition: (_) @loop (#not-match? @loop "\\blet\\b"))
(for_expression value: (_) @iterable)
(_ operator: _ @operator)
(range_expression (_) . [".." "..="] @operator . (_))
(range_pattern "..=" @operator)
(token_tree ["==" "!=" "&&" "||" "+" "<=" ">="] @operator)
(unary_expression ["!" "-"]) @negation
[(integer_literal) (float_literal)] @number
(boolean_literal) @boolean
[(string_literal) (raw_string_literal)] @string
((char_literal) @replace (#match? @replace "^'") (#set! with "'\\u{7}'"))
((call_expression function: (_) @_name arguments: (arguments . [(string_literal) (raw_string_literal)] @regex))
  (#match? @_name "Regex(Builder)?::new$"))
(arguments (identifier) @argument)
(match_block (match_arm) @removable (match_arm pattern: (_) @_last) . (#eq? @_last "_"))
((or_pattern (_) @_first (_)) @replace (#set! with "{first}"))
((or_pattern (_) (_) @_second) @replace (#set! with "{second}"))
(field_initializer_list (field_initializer) @optional (base_field_initializer))
((call_expression function: (field_expression value: (_) @_object field: (_) @_method)) @replace
  (#match? @_method "^(trim\\w*|rev|filter|skip|take|abs|min|max|clamp|to_(ascii_)?(lower|upper)case)$")
  (#set! with "{object}"))
((expression_statement (try_expression (_) @_call)) @replace
  (#set! with "let _ = {call};") (#set! what "ignore the error"))
