(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(enum_body name: (_) @name @variant)
(enum_assignment name: (_) @name) @variant
(type_alias_declaration name: (_) @name value: (_) @value) @alias
(internal_module name: (_) @name @qualified) @module
(module name: (_) @name) @module

(extends_clause value: (_) @base)
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)

(function_signature name: (_) @name) @function
(method_signature name: (_) @name) @method
(abstract_method_signature name: (_) @name) @method
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)] @parts) @method
(public_field_definition name: (_) @name) @field
(property_signature name: (_) @name) @field
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name) @member
(optional_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name) @member
