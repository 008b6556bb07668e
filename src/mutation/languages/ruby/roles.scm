; Structure
[(program) (body_statement) (then) (else) (do) (block_body) (begin) (ensure)] @block
(program (_) @statement)
(body_statement (_) @statement)
(then (_) @statement)
(else (_) @statement)
(do (_) @statement)
(block_body (_) @statement)
(begin (_) @statement)
(ensure (_) @statement)
[(when) (elsif)] @statement
[(method) (singleton_method) (lambda)] @function
(array (_) @entry)
(hash (_) @entry)
(string_array (_) @entry)
(symbol_array (_) @entry)

; Names
([(method name: (_) @name) (singleton_method name: (_) @name) (class name: (_) @name) (module name: (_) @name)])
(assignment left: [(identifier) (constant)] @name)
(assignment left: (instance_variable) @member)
(method_parameters [(identifier) @parameter (_ name: (_) @parameter)])
(block_parameters (identifier) @parameter)
(call method: (_) @callee)
(class superclass: (_) body: (_ (method) @hooked))
((method name: (_) @_name) @hooked (#match? @_name "^(initialize|to_\\w+|each|call|hash|method_missing|\\W+)$"))

; What needs no test
((call !receiver method: (_) @_name) @import (#match? @_name "^require(_relative)?$"))
((identifier) @type (#match? @type "^(private|protected|public)$"))
((call receiver: (_) @_logger method: (_) @_level) @log
  (#match? @_logger "(?i)(^|[.@])log(ger)?$") (#match? @_level "^(debug|info|warn|error|fatal)$"))
((call method: (_) @_name arguments: (argument_list (string) @message)) (#match? @_name "^(raise|fail|warn)$"))

; Where faults go
([(program [(call) (operator_assignment) (assignment)] @effect)
  (body_statement [(call) (identifier) (operator_assignment) (assignment) (binary) (yield) (super) (instance_variable)] @effect)
  (then [(call) (identifier) (operator_assignment) (assignment) (binary) (yield) (return) (next) (break)] @effect)
  (else [(call) (identifier) (operator_assignment) (assignment) (binary) (yield) (return)] @effect)
  (do [(call) (operator_assignment) (assignment) (binary)] @effect)
  (block_body [(call) (operator_assignment) (assignment) (binary)] @effect)
  (begin [(call) (operator_assignment) (assignment)] @effect)
  (ensure [(call) (assignment)] @effect)]
  (#not-match? @effect "^[a-z_]\\w* = "))
(assignment left: (identifier) right: (_) @value)
(return (argument_list (_) @value))
(pair value: (_) @value)
([(if condition: (_) @condition) (unless condition: (_) @condition) (elsif condition: (_) @condition)
  (if_modifier condition: (_) @condition) (unless_modifier condition: (_) @condition)
  (conditional condition: (_) @condition)])
([(while condition: (_) @loop) (while_modifier condition: (_) @loop)])
(binary operator: _ @operator)
(operator_assignment operator: _ @operator)
(range operator: _ @operator)
(unary operator: ["!" "not" "-"]) @negation
[(integer) (float)] @number
[(true) (false)] @boolean
(string) @string
(regex) @regex
(argument_list (identifier) @argument)
(argument_list (pair) @optional)
(argument_list (_) . (_) @optional .)
((call operator: "&." @replace) (#set! with "."))
((simple_symbol) @replace (#set! with ":xx"))
((exceptions) @replace (#set! with "SystemStackError") (#set! what "the handler catches nothing"))
