; Structure
(block) @block
(block (_) @statement)
(source_file (_) @statement)
(class_body (_) @statement)
(lambda_literal (statement) @statement)
(when_entry) @statement
(modifiers (annotation) @statement @removable)
[(function_declaration) (anonymous_function) (lambda_literal)] @function

; Names
([(function_declaration name: (_) @name) (class_declaration name: (_) @name) (object_declaration name: (_) @name)])
(property_declaration (variable_declaration . (identifier) @name))
(import (qualified_identifier (identifier) @name .))
(parameter . (identifier) @parameter)
(for_statement (variable_declaration . (identifier) @parameter))
(call_expression . [(identifier) @callee (navigation_expression (identifier) @callee .)])
(_ (modifiers [(annotation) (member_modifier)])) @hooked

; What needs no test
[(package_header) (import)] @import
[(type_alias) (visibility_modifier) (type_parameters) (type_arguments) (class_modifier) (enum_entry)] @type
(class_declaration ["class" "interface"] @type name: (_) @type)
(object_declaration "object" @type name: (_) @type)
((class_parameter) @type (#not-match? @type "="))
(_ ":" @type . [(user_type) (nullable_type) (function_type)] @type)
((call_expression . (navigation_expression) @_name) @log
  (#match? @_name "(?i)^log(ger)?\\.(trace|debug|info|warn|error|[dviwe])$"))
(throw_expression (call_expression (value_arguments . (value_argument (string_literal)) @message)))
((call_expression . (call_expression . (identifier) @_name) (annotated_lambda) @message)
  (#match? @_name "^(require|check)$"))

; Where faults go
(block [(call_expression) (assignment) (unary_expression) (for_statement)] @effect)
(if_expression [(return_expression) @effect (throw_expression) @effect
  (block [(return_expression) (throw_expression)] @effect)])
(function_body (expression) @value)
(when_entry "->" (expression) @value)
(if_expression condition: (_) @condition)
(while_statement condition: (_) @loop)
(binary_expression operator: _ @operator)
(assignment operator: _ @operator)
(range_expression ".." @operator)
(unary_expression operator: ["!" "-"]) @negation
[(number_literal) (float_literal)] @number
((identifier) @boolean (#match? @boolean "^(true|false)$"))
(string_literal) @string
((call_expression . (identifier) @_name (value_arguments . (value_argument (_) @regex))) (#eq? @_name "Regex"))
(value_argument (identifier) @argument .)
((navigation_expression "?." @replace) (#set! with "!!."))
((catch_block (user_type) @replace) (#set! with "java.util.FormatterClosedException") (#set! what "the handler catches nothing"))
