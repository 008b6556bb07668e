; Structure
(block) @block
(block (_) @statement)
(compilation_unit (_) @statement)
(declaration_list (_) @statement)
[(switch_section) (switch_expression_arm)] @statement
(switch_section (statement) @statement)
(if_statement [consequence: (_) alternative: (_)] @statement (#not-match? @statement "^\\{"))
(attribute_list) @statement @removable
[(method_declaration) (constructor_declaration) (local_function_statement) (lambda_expression)] @function
(initializer_expression (_) @entry)
(collection_expression (_) @entry)

; Names
([(method_declaration name: (_) @name) (class_declaration name: (_) @name)
  (property_declaration name: (_) @name) (variable_declarator name: (_) @name)])
(parameter name: (_) @parameter)
(foreach_statement left: (identifier) @parameter)
(invocation_expression function: [(identifier) @callee (member_access_expression name: (_) @callee)])
(_ (attribute_list)) @hooked
((method_declaration (modifier) @_it) @hooked (#eq? @_it "override"))

; What needs no test
[(using_directive) (file_scoped_namespace_declaration) (preproc_region) (preproc_endregion)
 (preproc_pragma) (preproc_nullable)] @import
(namespace_declaration "namespace" @import name: (_) @import)
[(interface_declaration) (delegate_declaration) (type_parameter_list) (type_argument_list)
 (type_parameter_constraints_clause) (enum_member_declaration !value) (record_declaration !body)] @type
((modifier) @type (#match? @type "^(public|private|protected|internal|sealed|readonly|partial|static)$"))
(class_declaration "class" @type name: (_) @type)
(enum_declaration "enum" @type name: (_) @type)
((field_declaration) @type (#not-match? @type "="))
((property_declaration) @type (#not-match? @type "[=(\\[]|return"))
(variable_declaration type: (_) @type)
((expression_statement (invocation_expression function: (_) @_name)) @log
  (#match? @_name "(?i)log(ger)?\\.(Log)?(Trace|Debug|Information|Warning|Error|Critical)$"))
((object_creation_expression type: (_) @_type arguments: (argument_list (argument [(string_literal) (interpolated_string_expression)]) @message))
  (#match? @_type "Exception$"))

; Where faults go
[(expression_statement) (continue_statement) (foreach_statement)] @effect
(if_statement consequence: [(throw_statement) @effect (return_statement) @effect
  (block [(throw_statement) (return_statement) (break_statement)] @effect)])
(return_statement (_) @value)
(arrow_expression_clause (_) @value)
(local_declaration_statement (variable_declaration (variable_declarator "=" (_) @value)))
(if_statement condition: (_) @condition)
(conditional_expression condition: (_) @condition)
(while_statement condition: (_) @loop)
(for_statement condition: (_) @loop)
(binary_expression operator: _ @operator)
(assignment_expression operator: _ @operator)
(relational_pattern ["<" "<=" ">" ">="] @operator)
(prefix_unary_expression ["!" "-"]) @negation
(unary_expression operator: ["!" "-"]) @negation
[(integer_literal) (real_literal)] @number
(boolean_literal) @boolean
[(string_literal) (verbatim_string_literal) (interpolated_string_expression)] @string
((object_creation_expression type: (_) @_type arguments: (argument_list . (argument (_) @regex))) (#eq? @_type "Regex"))
(argument (identifier) @argument .)
((conditional_access_expression "?" @replace) (#set! with "") (#set! what "`?.` becomes `.`"))
((catch_declaration type: (_) @replace) (#set! with "System.DllNotFoundException") (#set! what "the handler catches nothing"))
