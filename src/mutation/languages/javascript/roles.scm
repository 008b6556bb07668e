; Structure
[(program) (statement_block)] @block
(statement_block (_) @statement)
(program (_) @statement)
(class_body (_) @statement)
[(switch_case) (switch_default)] @statement @block
(_ body: (statement) @statement (#not-match? @statement "^\\{"))
(if_statement consequence: (_) @statement (#not-match? @statement "^\\{"))
(else_clause (_) @statement (#not-match? @statement "^\\{"))
(decorator) @statement @removable
[(function_declaration) (function_expression) (arrow_function) (method_definition)
 (generator_function) (generator_function_declaration)] @function
(array (_) @entry)
(object (_) @entry)

; Names
([(function_declaration name: (_) @name) (generator_function_declaration name: (_) @name)
  (class_declaration name: (_) @name) (method_definition name: (_) @name)])
(variable_declarator name: [(identifier) @name (_ [(identifier) (shorthand_property_identifier_pattern)] @name)])
(import_clause (identifier) @name)
(import_specifier (identifier) @name .)
(namespace_import (identifier) @name)
(assignment_expression left: (member_expression property: (_) @member))
(arrow_function parameter: (_) @parameter)
(for_in_statement left: (identifier) @parameter)
(catch_clause parameter: (identifier) @parameter)
(call_expression function: [(identifier) @callee (member_expression property: (_) @callee)])
(new_expression constructor: (identifier) @callee)
(_ (class_heritage) body: (class_body (method_definition) @hooked))
((method_definition name: (_) @_name) @hooked (#match? @_name "^(constructor|toString|toJSON|valueOf|then|\\[.*)$"))
(export_statement "default") @hooked

; What needs no test
(hash_bang_line) @comment
(import_statement (import_clause)) @import
(export_statement [(export_clause) (namespace_export) "*"]) @import
(export_statement "export" @import)
((_ . (variable_declarator value: (_) @_value) .) @import
  (#match? @_value "^require\\(['\"][^'\"]+['\"]\\)(\\.\\w+)*$"))
((expression_statement (string)) @import (#match? @import "^.use strict"))
((expression_statement (call_expression function: (_) @_name)) @log
  (#match? @_name "(?i)(^|\\.)_?(console|log|logger)\\??\\.(log|trace|debug|info|warn|error)$|^debug$"))
((new_expression constructor: (_) @_name arguments: (arguments . [(string) (template_string) (binary_expression operator: "+")] @message))
  (#match? @_name "(Error|Exception)$"))
(throw_statement (call_expression arguments: (arguments . [(string) (template_string) (binary_expression operator: "+")] @message)))
(variable_declaration . (variable_declarator !value) .) @type
(variable_declaration "var" @layout)
(lexical_declaration kind: _ @layout)
(variable_declarator value: (parenthesized_expression ["(" ")"] @layout))
(return_statement (parenthesized_expression ["(" ")"] @layout))
(arrow_function parameters: (_ ["(" ")"] @layout))
(empty_statement) @layout

; Where faults go
[(expression_statement) (throw_statement) (break_statement) (continue_statement)] @effect
((return_statement) @effect (#match? @effect "^return( undefined| null)?;?$"))
((import_statement . source: (_)) @effect)
(return_statement (_) @value)
(variable_declarator value: (_) @value (#not-match? @value "^(async )?(function|class|\\([^()]*\\)[^=]*=>|\\w+ =>)"))
(arrow_function body: (expression) @value)
(ternary_expression consequence: (_) @value alternative: (_) @value)
(assignment_pattern right: (_) @value)
(object_assignment_pattern right: (_) @value)
(if_statement condition: (_ (_) @condition))
(ternary_expression condition: (_) @condition)
(while_statement condition: (_ (_) @loop))
(do_statement condition: (_ (_) @loop))
(for_statement condition: (expression) @loop)
(for_in_statement right: (_) @iterable)
(return_statement (binary_expression operator: ["===" "!==" "==" "!=" "instanceof" "in"]) @condition)
(variable_declarator value: (binary_expression operator: ["===" "!==" "==" "!="]) @condition)
(arrow_function body: (binary_expression operator: ["===" "!==" "==" "!="]) @condition)
(binary_expression operator: _ @operator)
(augmented_assignment_expression operator: _ @operator)
(update_expression operator: _ @operator)
(unary_expression operator: ["!" "-" "~"]) @negation
(number) @number
[(true) (false)] @boolean
[(string) (template_string)] @string
(regex) @regex
((new_expression constructor: (_) @_name arguments: (arguments . (string) @regex)) (#eq? @_name "RegExp"))
(arguments (identifier) @argument)
(arguments (_) . (_) @optional .)
((member_expression (optional_chain) @replace) (#set! with "."))
((subscript_expression (optional_chain) @replace) (#set! with ""))
((expression_statement (await_expression (_) @_call) @replace) (#set! with "{call}") (#set! what "do not wait for the call"))
((catch_clause body: (_) @replace) (#set! with "{ throw new Error(); }") (#set! what "the handler catches nothing"))
((call_expression function: (member_expression object: (_) @_object property: (_) @_method)) @replace
  (#match? @_method "^(trim\\w*|to(Lower|Upper)Case|slice|substr(ing)?|filter|sort|reverse|replace(All)?|charAt)$")
  (#set! with "{object}"))
