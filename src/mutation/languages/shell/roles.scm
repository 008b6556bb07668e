; Structure
[(program) (compound_statement) (do_group) (else_clause)] @block
(program (_) @statement)
(compound_statement "{" (_) @statement)
(do_group (_) @statement)
(else_clause (_) @statement)
(if_statement "then" (_) @statement)
(elif_clause "then" (_) @statement)
(case_item ")" (_) @statement)
(case_item) @statement
(function_definition) @function
(array (_) @entry)

; Names
(function_definition name: (_) @name)
(variable_assignment name: (variable_name) @name)
(command_name (word) @callee)

; What needs no test
((command name: (_) @_name) @import (#match? @_name "^(\\.|source)$"))
((declaration_command) @type (#match? @type "^local[\\w ]+$"))
((redirected_statement body: (command name: (_) @_name argument: (_) @message) redirect: (_) @_to)
  (#match? @_name "^(echo|printf)$") (#match? @_to "^1?>&2$"))

; Where faults go
[(command) (pipeline) (redirected_statement) (list) (test_command) (variable_assignment)
 (declaration_command) (unset_command) (for_statement) (subshell)] @effect
(if_statement . "if" . (_) @condition)
(elif_clause . "elif" . (_) @condition)
(list . (_) @condition)
(while_statement . "while" . (_) @loop)
(binary_expression operator: _ @operator)
(unary_expression operator: (test_operator) @operator)
(negated_command) @negation
(command argument: (number) @number)
(binary_expression (number) @number)
(variable_assignment value: (number) @number)
(variable_assignment value: [(string) (raw_string)] @string)
(case_item value: (word) @replace (#not-eq? @replace "*") (#set! with "XX"))
