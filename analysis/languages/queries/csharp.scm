(namespace_declaration name: (_) @name @qualified) @module
(file_scoped_namespace_declaration name: (_) @name @qualified @rest) @module
(class_declaration name: (_) @name (parameter_list)? @parameters) @class
(struct_declaration name: (_) @name (parameter_list)? @parameters) @class
(record_declaration name: (_) @name (parameter_list)? @parameters) @class
(record_declaration (parameter_list (parameter name: (_) @name "=" . (_) @value) @field))
(record_declaration (parameter_list (parameter name: (_) @name) @field))
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(enum_member_declaration name: (_) @name) @variant
(delegate_declaration name: (_) @name parameters: (_) @parameters) @alias
(base_list [(identifier) (generic_name) (qualified_name) (primary_constructor_base_type)] @base)

(method_declaration name: (_) @name) @method
(constructor_declaration name: (_) @name) @constructor
(local_function_statement type: (_) @type name: (_) @name) @function
(property_declaration name: (_) @name value: (arrow_expression_clause (_) @value)) @field
(property_declaration name: (_) @name) @field
(event_declaration name: (_) @name) @field
(field_declaration
  (modifier "const")
  (variable_declaration (variable_declarator name: (_) @name "=" . (_) @value)) @parts) @constant
(field_declaration (variable_declaration (variable_declarator name: (_) @name "=" . (_) @value)) @parts) @field
(field_declaration (variable_declaration (variable_declarator name: (_) @name)) @parts) @field
(event_field_declaration (variable_declaration (variable_declarator name: (_) @name)) @parts) @field
(local_declaration_statement
  (modifier "const")
  (variable_declaration (variable_declarator name: (_) @name "=" . (_) @value)) @parts) @constant

(using_directive name: (_) @as (_) @path) @import
(using_directive !name (_) @from @all) @import

[(comment) (documentation_comment)] @comment
[(string_literal) (verbatim_string_literal) (raw_string_literal) (interpolated_string_expression)] @string
(interpolation) @code
