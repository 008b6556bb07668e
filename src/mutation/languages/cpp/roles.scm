; These add to the roles of C.
(field_declaration_list (_) @statement)
(lambda_expression) @function
(function_declarator declarator: [(field_identifier) @name (qualified_identifier name: (identifier) @name)])
(call_expression function: (qualified_identifier name: (identifier) @callee))
(function_definition declarator: (function_declarator (virtual_specifier))) @hooked

[(using_declaration) (namespace_alias_definition)] @import
(namespace_definition "namespace" @import)
(namespace_definition name: (_) @import)
[(alias_declaration) (access_specifier) (template_parameter_list) (static_assert_declaration)
 (friend_declaration) (noexcept)] @type
"template" @type
(class_specifier "class" @type name: (_) @type)
(throw_statement (call_expression arguments: (argument_list . (_) @message)))

[(throw_statement) (for_range_loop)] @effect
(field_initializer (argument_list (_) @value))
