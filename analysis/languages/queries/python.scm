(class_definition
  name: (_) @name
  superclasses: (_) @bases (#match? @bases "(Enum|Flag|Choices)[,)]")) @enum
(class_definition name: (_) @name) @class
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base))
(function_definition name: (_) @name) @function
(type_alias_statement . (type [(identifier) @name (generic_type (identifier) @name)]) (type) @value) @alias

(assignment left: (identifier) @name) @variable
(assignment left: (pattern_list (identifier) @name) @parts) @variable
(assignment left: (_ object: (identifier) @assigned attribute: (_) @name) (#eq? @assigned "self")) @member
(assignment
  left: (pattern_list (_ object: (identifier) @assigned attribute: (_) @name)) @parts
  (#eq? @assigned "self")) @member
(pair key: (string) @name) @key

(import_statement name: (dotted_name) @from) @import
(import_statement name: (aliased_import name: (_) @from alias: (_) @as)) @import
(import_from_statement module_name: (_) @from name: (dotted_name) @name) @import
(import_from_statement module_name: (_) @from name: (aliased_import name: (_) @name alias: (_) @as)) @import
(import_from_statement module_name: (_) @from (wildcard_import) @all) @import

(comment) @comment
(module (string) @comment)
(block . (string) @comment)
(string) @string
(interpolation) @code
