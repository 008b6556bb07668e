; Structure
[(block) (constructor_body)] @block
(block (_) @statement)
(constructor_body (_) @statement)
(program (_) @statement)
(class_body (_) @statement)
(interface_body (_) @statement)
(enum_body_declarations (_) @statement)
[(switch_rule) (switch_block_statement_group)] @statement
(switch_block_statement_group (statement) @statement)
(if_statement [consequence: (_) alternative: (_)] @statement (#not-match? @statement "^\\{"))
(modifiers [(annotation) (marker_annotation)] @statement @removable)
[(method_declaration) (constructor_declaration) (lambda_expression)] @function
(array_initializer (_) @entry)

; Names
([(method_declaration name: (_) @name) (class_declaration name: (_) @name)
  (interface_declaration name: (_) @name) (enum_declaration name: (_) @name)
  (record_declaration name: (_) @name) (variable_declarator name: (_) @name)])
(import_declaration (scoped_identifier name: (_) @name))
(formal_parameter name: (_) @parameter)
(enhanced_for_statement name: (_) @parameter)
(method_invocation name: (_) @callee)
(_ (modifiers [(annotation) (marker_annotation)])) @hooked

; What needs no test
[(package_declaration) (import_declaration)] @import
[(type_parameters) (type_arguments) (throws) (super_interfaces) (method_declaration !body)
 (enum_constant !arguments !body)] @type
(modifiers ["public" "private" "protected" "final" "abstract"] @type)
(field_declaration declarator: (variable_declarator !value)) @type
(local_variable_declaration declarator: (variable_declarator !value)) @type
(local_variable_declaration type: (_) @type)
(class_declaration "class" @type name: (_) @type)
(interface_declaration "interface" @type name: (_) @type)
(enum_declaration "enum" @type name: (_) @type)
(record_declaration "record" @type name: (_) @type parameters: (_) @type)
([(annotation name: (_) @_name) (marker_annotation name: (_) @_name)] @type
  (#match? @_name "^(Override|SuppressWarnings|Deprecated|FunctionalInterface|Nullable|Nonnull|SafeVarargs)$"))
((expression_statement (method_invocation object: (_) @_logger name: (_) @_level)) @log
  (#match? @_logger "(?i)^_?log(ger)?$") (#match? @_level "^(trace|debug|info|warn|warning|error|fine|severe|log)$"))
((field_declaration type: (_) @_type) @message (#eq? @_type "Logger"))
(throw_statement (object_creation_expression arguments: (argument_list . [(string_literal) (binary_expression)] @message)))

; Where faults go
[(expression_statement) (break_statement) (continue_statement)] @effect
(if_statement consequence: [(throw_statement) @effect (return_statement) @effect
  (block [(throw_statement) (return_statement)] @effect)])
((method_declaration type: [(type_identifier) (generic_type) (array_type)] body: (block (return_statement (_) @value))))
(local_variable_declaration type: [(type_identifier) (generic_type)] (variable_declarator value: (_) @value))
((method_declaration type: [(integral_type) (floating_point_type)] body: (block (return_statement (_) @replace)))
  (#not-match? @replace "^[0-9.]+$") (#set! with "0"))
(method_declaration type: (boolean_type) body: (block (return_statement (_) @condition (#not-match? @condition "^(true|false)$"))))
(if_statement condition: (_ (_) @condition))
(ternary_expression condition: (_) @condition)
(while_statement condition: (_ (_) @loop))
(for_statement condition: (_) @loop)
(enhanced_for_statement) @effect
(binary_expression operator: _ @operator)
(assignment_expression operator: _ @operator)
(update_expression ["++" "--"] @operator)
(unary_expression operator: ["!" "-"]) @negation
[(decimal_integer_literal) (hex_integer_literal) (decimal_floating_point_literal)] @number
[(true) (false)] @boolean
(string_literal) @string
((method_invocation name: (_) @_name arguments: (argument_list . (string_literal) @regex))
  (#match? @_name "^(compile|matches|replaceAll)$"))
(argument_list (identifier) @argument)
((catch_type) @replace (#set! with "java.util.FormatterClosedException") (#set! what "the handler catches nothing"))
