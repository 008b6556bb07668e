[(method_declaration) (constructor_declaration) (compact_constructor_declaration) (static_initializer)] @extent
((method_declaration type: (_) @_type body: (block) @function) (#not-eq? @_type "void"))
(method_declaration type: (void_type) body: (block) @procedure)
(constructor_body) @procedure
(constructor_body (explicit_constructor_invocation) @prelude) @owner
; A pattern's variable may be in scope after its statement.
((block
  [(expression_statement) (return_statement) (throw_statement) (if_statement) (for_statement)
   (enhanced_for_statement) (while_statement) (do_statement) (try_statement)
   (try_with_resources_statement)] @statement)
  (#not-match? @statement "\\binstanceof\\b"))
(switch_block_statement_group [(expression_statement) (return_statement) (throw_statement)] @statement)
(block) @block
