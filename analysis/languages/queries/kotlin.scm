; This grammar has almost no field names, so parts are found by position.
(package_header (identifier) @name @qualified) @module
(class_declaration "interface" (type_identifier) @name) @interface
(class_declaration "enum" (type_identifier) @name (primary_constructor)? @parameters) @enum
(class_declaration (type_identifier) @name (primary_constructor)? @parameters) @class
(object_declaration (type_identifier) @name) @class
(type_alias (type_identifier) @name "=" . (_) @value) @alias
(delegation_specifier [(user_type) @base (_ . (user_type) @base)])
(enum_entry (simple_identifier) @name (value_arguments . (_) @value .)) @variant
(enum_entry (simple_identifier) @name) @variant

(function_declaration
  (receiver_type)? @owner
  (simple_identifier) @name
  (function_value_parameters) @parameters
  .
  [(user_type) (nullable_type) (function_type)]? @type) @function
(secondary_constructor "constructor" @name (function_value_parameters) @parameters) @constructor

(class_parameter (binding_pattern_kind) (simple_identifier) @name . (_) @type "=" . (_) @value) @field
(class_parameter (binding_pattern_kind) (simple_identifier) @name . (_) @type) @field
(property_declaration (variable_declaration (simple_identifier) @name (_)? @type) "=" . (_) @value) @variable
(property_declaration (variable_declaration (simple_identifier) @name (_)? @type)) @variable
[(lambda_literal) (object_literal) (anonymous_initializer) (getter) (setter) (control_structure_body)] @scope

(import_header (identifier) @from (wildcard_import) @all) @import
(import_header (identifier) @path (import_alias (type_identifier) @as)) @import
((import_header (identifier) @path) @import (#not-match? @import "^import +[^ ]+([*]| +as )"))

[(line_comment) (multiline_comment)] @comment
(string_literal) @string
[(interpolated_expression) (interpolated_identifier)] @code
