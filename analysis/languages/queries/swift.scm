(class_declaration declaration_kind: "enum" name: (_) @name) @enum
(class_declaration declaration_kind: "extension" name: (_) @name @qualified) @extension
(class_declaration name: (_) @name) @class
(protocol_declaration name: (_) @name) @interface
(inheritance_specifier inherits_from: (_) @base)
(typealias_declaration name: (type_identifier) @name "=" . (_) @value) @alias
(associatedtype_declaration name: (type_identifier) @name) @alias
(enum_entry name: (simple_identifier) @name . raw_value: (_) @value) @variant
(enum_entry name: (simple_identifier) @name) @variant

; The grammar has no node for a parameter list.
(function_declaration name: (simple_identifier) @name) @function @parameters
(protocol_function_declaration name: (simple_identifier) @name) @function @parameters
(init_declaration "init" @name) @constructor @parameters
(macro_declaration (simple_identifier) @name) @macro

; Without the "=", `var a: Int, b = 4` would give `a` the value.
(property_declaration name: (_ bound_identifier: (_) @name) . (type_annotation)? @type . "=" . value: (_) @value) @variable
(property_declaration name: (_ bound_identifier: (_) @name) @parts . (type_annotation)? @type) @variable
(protocol_property_declaration name: (_ bound_identifier: (_) @name) (type_annotation) @type) @field
[(computed_property) (lambda_literal) (willset_didset_block) (deinit_declaration)] @scope

(import_declaration (identifier) @from @all) @import

[(comment) (multiline_comment)] @comment
[(line_string_literal) (multi_line_string_literal) (raw_string_literal)] @string
(interpolated_expression) @code
