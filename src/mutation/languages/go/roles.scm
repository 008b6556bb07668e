; Structure
(statement_list) @block
(source_file (_) @statement)
(statement_list (_) @statement)
[(expression_case) (type_case) (default_case) (communication_case)] @statement
[(function_declaration) (method_declaration) (func_literal)] @function
(literal_value (_) @entry)

; Names
([(function_declaration name: (_) @name) (method_declaration name: (_) @name)
  (type_spec name: (_) @name) (const_spec name: (_) @name) (var_spec name: (_) @name)])
(short_var_declaration left: (_ (identifier) @name))
(field_declaration name: (_) @member)
(parameter_declaration name: (_) @parameter)
(range_clause left: (_ (identifier) @parameter))
(call_expression function: [(identifier) @callee (selector_expression field: (_) @callee)])
((method_declaration name: (_) @_name) @hooked (#match? @_name "^[A-Z]"))
((function_declaration name: (_) @_name) @hooked (#match? @_name "^(init|main)$"))

; What needs no test
(package_clause) @import
(import_declaration "import" @import)
(import_spec_list ["(" ")"] @import)
(import_spec !name) @import
(import_spec name: [(package_identifier) (dot)]) @import
(type_declaration "type" @type)
(type_spec name: (_) @type)
(type_spec type: (_) @type (#not-match? @type "`"))
(struct_type "struct" @type)
[(field_declaration !tag) (type_alias) (type_parameter_list) (var_spec !value)] @type
(var_declaration "var" @type)
(const_declaration "const" @type)
(const_spec !value) @type
(parameter_declaration type: (_) @type)
(_ result: (_) @type)
((expression_statement (call_expression function: (_) @_name)) @log
  (#match? @_name "(?i)(^|\\.)(s?log|logger)\\.(print|debug|info|warn|error)(f|ln|w)?$"))
((call_expression function: (_) @_name arguments: (argument_list . (_) @message))
  (#match? @_name "^(errors\\.New|fmt\\.Errorf|panic)$"))

; Where faults go
(statement_list [(expression_statement) (assignment_statement) (inc_statement) (dec_statement)
  (send_statement) (defer_statement) (go_statement) (break_statement) (continue_statement)
  (for_statement)] @effect)
(if_statement consequence: (block (statement_list (return_statement) @effect)) !alternative)
(import_spec name: (blank_identifier)) @removable
(if_statement condition: (_) @condition)
(for_clause condition: (_) @loop)
(for_statement . (binary_expression) @loop)
(binary_expression operator: _ @operator)
(assignment_statement operator: _ @operator)
(unary_expression operator: ["!" "-"]) @negation
[(int_literal) (float_literal)] @number
[(true) (false)] @boolean
[(interpreted_string_literal) (raw_string_literal)] @string
((call_expression function: (_) @_name arguments: (argument_list . (_) @regex))
  (#match? @_name "^regexp\\.(Must)?Compile$"))
(argument_list (identifier) @argument)
((return_statement (expression_list (_) @replace .))
  (#match? @replace "^(err|Err[A-Z]\\w*|errors\\.New\\(.*|fmt\\.Errorf\\(.*)$")
  (#set! with "func(error) error { return nil }({})") (#set! what "return no error"))
