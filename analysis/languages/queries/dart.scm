; A function's body is the sibling of its signature, and joins it through `body_sibling` in the registry.
(class_definition name: (_) @name) @class
(mixin_declaration (identifier) @name) @class
(extension_type_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @enum
(enum_constant name: (_) @name) @variant
; Unlike an extension in other languages, this one has a name of its own.
(extension_declaration name: (_) @name) @class
(type_alias "typedef" . (type_identifier) @name "=" . (_) @value) @alias
(type_alias (type_identifier) @name . (formal_parameter_list)) @alias
(superclass (type_identifier) @base)
(mixins (type_identifier) @base)
(interfaces (type_identifier) @base)

(function_signature name: (_) @name (formal_parameter_list) @parameters) @function
(getter_signature name: (_) @name @opaque) @function
(setter_signature name: (_) @name @opaque) @function
(constructor_signature (identifier) @name . (formal_parameter_list) @parameters) @constructor
(constant_constructor_signature (identifier) @name . (formal_parameter_list) @parameters) @constructor
(factory_constructor_signature (identifier) @name . (formal_parameter_list) @parameters) @constructor
(redirecting_factory_constructor_signature (identifier) @name . (formal_parameter_list) @parameters) @constructor

(static_final_declaration . (identifier) @name . (_) @value .) @constant
(static_final_declaration . (identifier) @name) @constant
(initialized_identifier . (identifier) @name . (_) @value .) @variable
(initialized_identifier . (identifier) @name) @variable
(representation_declaration name: (_) @name) @field
(function_expression_body) @scope

(import_specification (configurable_uri) @from (identifier) @as) @import
(import_specification (configurable_uri) @from (combinator "show" (identifier) @name)) @import
(import_specification (configurable_uri) @from @all .) @import
(library_export (configurable_uri) @from @all) @import

[(comment) (documentation_comment)] @comment
(string_literal) @string
(template_substitution) @code
