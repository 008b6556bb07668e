; Structure
[(compound_statement) (colon_block)] @block
(compound_statement (_) @statement)
(colon_block (_) @statement)
(program (statement) @statement)
(declaration_list (_) @statement)
[(case_statement) (default_statement) (else_if_clause) (else_clause) (catch_clause)] @statement
(case_statement (statement) @statement)
(default_statement (statement) @statement)
(if_statement body: (_) @statement (#not-match? @statement "^[{:]"))
(attribute_group) @statement @removable
[(function_definition) (method_declaration) (anonymous_function) (arrow_function)] @function
(array_creation_expression (_) @entry)

; Names
([(function_definition name: (_) @name) (method_declaration name: (_) @name)
  (class_declaration name: (_) @name) (const_element . (name) @name)])
(assignment_expression left: (variable_name) @name)
(namespace_use_clause (qualified_name (name) @name))
(simple_parameter name: (_) @parameter)
(variable_name) @word
([(function_call_expression function: (name) @callee) (member_call_expression name: (_) @callee)
  (scoped_call_expression name: (_) @callee)])
(class_declaration [(base_clause) (class_interface_clause)] body: (_ (method_declaration) @hooked))
((method_declaration name: (_) @_name) @hooked (#match? @_name "^__"))

; What needs no test
[(php_tag) (php_end_tag) (namespace_use_declaration) (namespace_definition !body) (declare_statement)] @import
(expression_statement [(require_expression) (require_once_expression)]) @import
(text) @markup
[(interface_declaration) (visibility_modifier) (final_modifier) (readonly_modifier)
 (class_interface_clause) (method_declaration !body)] @type
(class_declaration "class" @type name: (_) @type)
(property_declaration (property_element !default_value)) @type
(simple_parameter type: (_) @type)
(_ ":" @type . return_type: (_) @type)
((expression_statement (_ object: (_) @_logger name: (_) @_level)) @log
  (#match? @_logger "(?i)log(ger)?$") (#match? @_level "^(debug|info|notice|warning|error|critical)$"))
(throw_expression (object_creation_expression (arguments . (argument) @message)))

; Where faults go
((expression_statement) @effect (#not-match? @effect "^\\$\\w+ = "))
[(echo_statement) (unset_statement) (break_statement) (continue_statement) (exit_statement)] @effect
((return_statement) @effect (#match? @effect "^return( null)?;$"))
(return_statement (_) @value)
(assignment_expression left: (variable_name) right: (_) @value)
(arrow_function body: (_) @value)
(if_statement condition: (_ (_) @condition))
(else_if_clause condition: (_ (_) @condition))
(conditional_expression condition: (_) @condition)
(while_statement condition: (_ (_) @loop))
(for_statement condition: (_) @loop)
(foreach_statement . (_) @iterable)
(binary_expression operator: _ @operator)
(augmented_assignment_expression operator: _ @operator)
(update_expression operator: _ @operator)
(unary_op_expression operator: ["!" "-"]) @negation
[(integer) (float)] @number
(boolean) @boolean
[(string) (encapsed_string)] @string
((function_call_expression function: (_) @_name arguments: (arguments . (argument (_) @regex))) (#match? @_name "^preg_"))
(argument (variable_name) @argument)
(arguments (_) . (_) @optional .)
((_ "?->" @replace) (#set! with "->"))
((catch_clause type: (_) @replace) (#set! with "\\ParseError") (#set! what "the handler catches nothing"))
