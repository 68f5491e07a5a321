(package_declaration [(identifier) (scoped_identifier)] @name @qualified) @module
(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name parameters: (_) @parameters) @class
(record_declaration parameters: (formal_parameters (formal_parameter name: (_) @name) @field))
(interface_declaration name: (_) @name) @interface
(annotation_type_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(enum_constant name: (_) @name arguments: (argument_list . (_) @value .)) @variant
(enum_constant name: (_) @name) @variant
(superclass (_) @base)
(super_interfaces (type_list (_) @base))
(extends_interfaces (type_list (_) @base))

(method_declaration name: (_) @name) @method
(annotation_type_element_declaration name: (_) @name value: (_)? @value) @method
(constructor_declaration name: (_) @name) @constructor
(field_declaration
  (modifiers) @modifiers
  declarator: (variable_declarator name: (_) @name) @parts
  (#match? @modifiers "static final|final static")) @constant
(field_declaration declarator: (variable_declarator name: (_) @name) @parts) @field
(constant_declaration declarator: (variable_declarator name: (_) @name) @parts) @constant
(object_creation_expression (class_body) @scope)

(import_declaration (scoped_identifier) @from (asterisk) @all) @import
(import_declaration (scoped_identifier) @path .) @import

[(line_comment) (block_comment)] @comment
(string_literal) @string
