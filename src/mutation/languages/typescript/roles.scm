; These add to the roles of JavaScript.
(required_parameter pattern: (identifier) @parameter)
(optional_parameter pattern: (identifier) @parameter "?" @type)
([(interface_declaration name: (_) @name) (type_alias_declaration name: (_) @name)
  (enum_declaration name: (_) @name) (public_field_definition name: (_) @name)])

[(interface_declaration) (type_alias_declaration) (ambient_declaration) (function_signature)
 (method_signature) (abstract_method_signature) (index_signature) (type_annotation)
 (type_predicate_annotation) (asserts_annotation) (type_arguments) (type_parameters)
 (implements_clause) (accessibility_modifier) (override_modifier)
 (public_field_definition !value)] @type
"readonly" @type
(enum_declaration "enum" @type name: (_) @type)
(enum_body name: (_) @type)
(as_expression "as" @type . _ @type)
(satisfies_expression "satisfies" @type . (_) @type)
(non_null_expression "!" @type)
(parenthesized_expression "(" @type (as_expression) ")" @type)

(public_field_definition value: (_) @value)
(required_parameter value: (_) @value)
((call_expression "?." @replace) (#set! with ""))
((array) @replace (#eq? @replace "[]") (#set! with "['XX' as never]"))
