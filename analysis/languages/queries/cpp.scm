(namespace_definition name: (_) @name @qualified) @module
(class_specifier name: (_) @name @qualified body: (_)) @class
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)
(alias_declaration name: (_) @name type: (_) @value) @alias
(field_declaration declarator: (_) @name @declarator . default_value: (_) @value) @field
(concept_definition name: (_) @name) @interface
[(lambda_expression) (friend_declaration (declaration))] @scope

(using_declaration (qualified_identifier) @path) @import

(raw_string_literal) @string
