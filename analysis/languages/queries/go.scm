(package_clause (package_identifier) @name) @module
(type_spec name: (_) @name type: (struct_type)) @class
(type_spec name: (_) @name type: (interface_type)) @interface
(type_spec name: (_) @name type: (_) @value) @alias
(type_alias name: (_) @name type: (_) @value) @alias
(field_declaration name: (_) @name) @field
(field_declaration !name type: (_) @base)
(interface_type (type_elem . [(type_identifier) (qualified_type) (generic_type)] @base .))

(function_declaration name: (_) @name) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @method
(method_elem name: (_) @name) @method
(func_literal) @scope

(const_spec (identifier) @name value: (expression_list . (_) @value .)) @constant
(const_spec (identifier) @name) @constant
(var_spec (identifier) @name value: (expression_list . (_) @value .)) @variable
(var_spec (identifier) @name) @variable
(keyed_element
  key: (literal_element [(identifier) (interpreted_string_literal)] @name)) @key

(import_spec name: (_)? @as path: (_) @from) @import

(comment) @comment
(interpreted_string_literal) @string
(raw_string_literal) @string
