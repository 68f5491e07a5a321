(namespace_definition name: (_) @name @qualified body: (_)) @module
(namespace_definition name: (_) @name @qualified @rest !body) @module
(class_declaration name: (_) @name) @class
(trait_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(enum_case name: (_) @name) @variant
(base_clause [(name) (qualified_name)] @base)
(class_interface_clause [(name) (qualified_name)] @base)
(use_declaration [(name) (qualified_name)] @base)

(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @method
[(anonymous_function) (anonymous_class)] @scope

(const_element . (name) @name (_) @value .) @constant
(function_call_expression
  function: (name) @call
  arguments: (arguments . (argument (_ (string_content) @name)) . (argument) @value)
  (#eq? @call "define")) @constant
(property_declaration (property_element name: (variable_name (name) @name) default_value: (_)? @value)) @field
(property_promotion_parameter name: (variable_name (name) @name) default_value: (_)? @value) @member
(program (expression_statement (assignment_expression left: (variable_name (name) @name) right: (_) @value) @variable))
; Configuration files return an array.
(program (return_statement) @exports)
(array_element_initializer . [(string) (encapsed_string)] @name . (_) @value) @key

(namespace_use_declaration (namespace_use_clause . (_) @path alias: (_)? @as)) @import
(namespace_use_declaration (namespace_name) @from (namespace_use_group (_ . (_) @path alias: (_)? @as))) @import

(comment) @comment
[(string) (encapsed_string) (heredoc) (nowdoc) (text)] @string
(encapsed_string [(variable_name) (member_access_expression) (member_call_expression) (subscript_expression)] @code)
