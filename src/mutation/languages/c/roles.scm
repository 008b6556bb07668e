; Structure
(compound_statement) @block
(compound_statement (_) @statement)
(translation_unit (_) @statement)
(declaration_list (_) @statement)
[(function_definition) (preproc_def) (preproc_function_def) (preproc_include) (type_definition)] @statement
(case_statement ":" (_) @statement)
(if_statement consequence: (_) @statement (#not-match? @statement "^\\{"))
(else_clause (_) @statement (#not-match? @statement "^\\{"))
(function_definition) @function
(initializer_list (_) @entry)

; Names
(function_declarator declarator: (identifier) @name)
(init_declarator declarator: [(identifier) @name (pointer_declarator declarator: (identifier) @name)])
(preproc_def name: (_) @name)
(field_declaration declarator: (field_identifier) @member)
(parameter_declaration declarator: [(identifier) @parameter (pointer_declarator declarator: (identifier) @parameter)])
(call_expression function: [(identifier) @callee (field_expression field: (_) @callee)])
((function_definition declarator: (function_declarator declarator: (_) @_name)) @hooked (#eq? @_name "main"))

; What needs no test
[(preproc_include) (preproc_call) (preproc_def !value)] @import
(preproc_ifdef ["#ifndef" "#endif"] @import name: (_) @import)
[(type_definition) (type_qualifier) (storage_class_specifier)] @type
((declaration) @type (#not-match? @type "[=({]"))
(declaration declarator: [(function_declarator) (pointer_declarator declarator: (function_declarator))]) @type
((field_declaration) @type (#not-match? @type "[={]"))
(struct_specifier "struct" @type name: (_) @type)
(enum_specifier "enum" @type)
(enum_specifier name: (_) @type)
(enumerator !value) @type

; Where faults go
[(expression_statement) (break_statement) (continue_statement) (goto_statement)] @effect
((return_statement) @effect (#match? @effect "^return( 0| NULL| nullptr| false)?;$"))
(return_statement (_) @value)
(init_declarator value: (expression) @value)
(conditional_expression condition: (_) @condition)
(if_statement condition: (_ (expression) @condition))
(while_statement condition: (_ (expression) @loop))
(for_statement condition: (_) @loop)
(binary_expression operator: _ @operator)
(assignment_expression operator: _ @operator)
(update_expression operator: _ @operator)
(unary_expression operator: ["!" "-" "~"]) @negation
[(number_literal) (preproc_arg)] @number
[(true) (false)] @boolean
(string_literal) @string
(argument_list (identifier) @argument)
