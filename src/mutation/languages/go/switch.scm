[(function_declaration) (method_declaration) (func_literal)] @extent
(_ result: (_) @result body: (block) @function)
(function_declaration !result body: (block) @procedure)
(method_declaration !result body: (block) @procedure)
(func_literal !result body: (block) @procedure)
(_ (parameter_list (_ name: (identifier) @parameter)) body: (block) @owner)
(statement_list
  [(expression_statement) (assignment_statement) (inc_statement) (dec_statement) (send_statement)
   (return_statement) (if_statement) (for_statement) (expression_switch_statement)
   (type_switch_statement) (select_statement) (go_statement) (defer_statement)] @statement)
(if_statement (block) @block)
(for_statement body: (block) @block)
(package_clause) @header

(labeled_statement) @label
((call_expression function: (identifier) @frame) (#eq? @frame "recover"))
