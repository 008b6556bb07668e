; Structure
[(module) (block)] @block
(module (_) @statement)
(block (_) @statement)
[(elif_clause) (else_clause) (except_clause) (finally_clause)] @statement
(decorator) @statement @removable
[(function_definition) (lambda)] @function
(list (_) @entry)
(set (_) @entry)
(tuple (_) @entry)
(dictionary (_) @entry)

; Names
(function_definition name: (_) @name)
(class_definition name: (_) @name)
(assignment left: [(identifier) @name (pattern_list (identifier) @name)])
(assignment left: (attribute attribute: (_) @member))
(aliased_import alias: (_) @name)
(import_from_statement name: (dotted_name (identifier) @name))
(import_statement name: (dotted_name . (identifier) @name))
(parameters [(identifier) @parameter (_ . (identifier) @parameter)])
(lambda_parameters (identifier) @parameter)
(for_statement left: [(identifier) @parameter (_ (identifier) @parameter)])
(for_in_clause left: [(identifier) @parameter (_ (identifier) @parameter)])
(as_pattern alias: (_ (identifier) @parameter))
(call function: [(identifier) @callee (attribute attribute: (_) @callee)])
(decorated_definition) @hooked
((function_definition name: (_) @_name) @hooked (#match? @_name "^__.*__$"))
(class_definition
  superclasses: (_)
  body: (block (function_definition name: (_) @_name) @hooked (#not-match? @_name "^_")))

; What needs no test
(expression_statement . [(string) (concatenated_string)] .) @comment
[(import_statement) (import_from_statement) (future_import_statement)] @import
((expression_statement (_ left: (identifier) @_name)) @import (#eq? @_name "__all__"))
[(type_alias_statement) (pass_statement) (type)] @type
(expression_statement (ellipsis)) @type
(function_definition body: (block . (expression_statement (ellipsis)) .)) @type
(expression_statement (assignment type: (_) !right)) @type
(typed_parameter ":" @type)
(typed_default_parameter ":" @type)
(assignment ":" @type)
(function_definition "->" @type)
(function_definition type_parameters: (_) @type)
((if_statement condition: (_) @_it !alternative) @type (#match? @_it "^(\\w+\\.)?TYPE_CHECKING$"))
((decorator) @type (#match? @type "^@(\\w+\\.)?(overload|override|final|no_type_check)$"))
((decorated_definition (decorator) @_it) @type (#match? @_it "^@(\\w+\\.)?overload$"))
((expression_statement (assignment right: (_) @_it)) @type
  (#match? @_it "^(\\w+\\.)?((TypeVar|ParamSpec|NewType)\\(|(Union|Optional|Callable|Literal|List|Dict|Tuple)\\[)"))
((call function: (_) @_cast @type
  arguments: (argument_list "(" @type . (_) @type . "," @type ")" @type))
  (#match? @_cast "^(t\\.|typing\\.)?cast$"))
((expression_statement (call function: (attribute object: (_) @_logger attribute: (_) @_level))) @log
  (#match? @_logger "(?i)(^|[._])log(ger|ging)?(\\.getLogger\\(.*\\))?$")
  (#match? @_level "^(debug|info|warn|warning|error|exception|critical|log)$"))
((raise_statement (call arguments: (argument_list . (expression) @message)))
  (#not-match? @message "^(\\d+|[\\w.]*[A-Z_]{3}\\w*)$"))
((expression_statement (assignment right: (call function: (_) @_name))) @message
  (#match? @_name "(^|\\.)(getLogger|get_logger)$"))
(assert_statement (_) . (_) @message)
((call function: (_) @_warn arguments: (argument_list . (_) @message))
  (#match? @_warn "^(warnings\\.)?warn$"))
((expression_statement (assignment left: (identifier) @_name right: [(string) (parenthesized_expression (concatenated_string))] @message))
  . (raise_statement) (#match? @_name "^(msg|message)$"))
(assignment right: (parenthesized_expression ["(" ")"] @layout))
(return_statement (parenthesized_expression ["(" ")"] @layout))
(_ condition: (parenthesized_expression ["(" ")"] @layout))
(line_continuation) @layout

; Where faults go
(expression_statement [(call) (await) (yield) (augmented_assignment) (assignment left: [(attribute) (subscript)])]) @effect
[(raise_statement) (delete_statement) (assert_statement) (global_statement) (nonlocal_statement)] @effect
[(break_statement) (continue_statement)] @effect
((return_statement) @effect (#match? @effect "^return( None)?$"))
(return_statement (_) @value)
(assignment left: [(identifier) (pattern_list)] right: (_) @value)
(named_expression value: (_) @value)
(lambda body: (_) @value)
(yield (_) @value)
(pair value: (_) @value)
(conditional_expression . (_) @value . (_) @condition . (_) @value)
(if_statement condition: (_) @condition)
(elif_clause condition: (_) @condition)
(if_clause (_) @condition)
(while_statement condition: (_) @loop)
(for_statement right: (_) @iterable)
(for_in_clause right: (_) @iterable)
(_ operator: _ @operator)
(comparison_operator operators: _ @operator)
(not_operator) @negation
[(integer) (float)] @number
[(true) (false)] @boolean
(string) @string
((call function: (_) @_re arguments: (argument_list . [(string) @regex (concatenated_string (string) @regex)]))
  (#match? @_re "^(re|regex)\\.(compile|match|fullmatch|search|sub|subn|split|findall|finditer)$"))
(call arguments: (argument_list [(identifier) (attribute) (subscript) (call) (binary_operator)] @argument @value))
(call arguments: (argument_list [(keyword_argument) (list_splat) (dictionary_splat)] @optional))
(call arguments: (argument_list (expression) . (expression) @optional .))
((except_clause value: [(identifier) @replace (attribute) @replace (as_pattern . [(identifier) (attribute)] @replace)])
  (#set! with "()") (#set! what "the handler catches nothing"))
((call function: (attribute object: (_) @_object attribute: (_) @_method)) @replace
  (#match? @_method "^(strip|lower|upper|casefold|replace|copy|removeprefix|removesuffix)$")
  (#set! with "{object}"))
((augmented_assignment operator: ["+=" "|="] @replace) (#set! with "="))
((break_statement) @replace (#set! with "continue"))
((continue_statement) @replace (#set! with "break"))
