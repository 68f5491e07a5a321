(package_clause name: (_) @name @qualified) @module
(package_object name: (_) @name) @module
(class_definition name: (_) @name class_parameters: (_)? @parameters) @class
(object_definition name: (_) @name) @class
(trait_definition name: (_) @name) @interface
(enum_definition name: (_) @name) @enum
(simple_enum_case name: (_) @name) @variant
(full_enum_case name: (_) @name) @variant
(type_definition name: (_) @name type: (_)? @value) @alias
(extends_clause [(type_identifier) (generic_type) (stable_type_identifier)] @base)

(function_definition name: (_) @name) @function
(function_declaration name: (_) @name) @function

(class_parameter name: (_) @name default_value: (_)? @value) @field
(val_definition pattern: [(identifier) @name (identifiers (identifier) @name)]) @variable
(var_definition pattern: [(identifier) @name (identifiers (identifier) @name)]) @variable
(val_declaration name: (_) @name) @variable
(var_declaration name: (_) @name) @variable
(given_definition name: (_) @name) @variable
[(block) (indented_block) (case_block)] @scope

((import_declaration) @import @selectors)

[(comment) (block_comment)] @comment
[(string) (interpolated_string)] @string
(interpolation) @code
