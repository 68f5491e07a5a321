; C++ uses these patterns too.
(preproc_def name: (_) @name value: (_)? @value) @macro
(preproc_function_def name: (_) @name parameters: (_) @parameters value: (_)? @value) @macro

(struct_specifier name: (_) @name @qualified body: (_)) @class
(union_specifier name: (_) @name @qualified body: (_)) @class
(enum_specifier name: (_) @name @qualified body: (_)) @enum
(enumerator name: (_) @name) @variant
(type_definition
  type: [(struct_specifier !name) (union_specifier !name)]
  declarator: (type_identifier) @name) @class
(type_definition type: (enum_specifier !name) declarator: (type_identifier) @name) @enum
(type_definition declarator: (_) @name @declarator) @alias

(function_definition declarator: (_) @name @declarator) @function
(field_declaration declarator: (_) @name @declarator) @field
(declaration declarator: (_) @name @declarator) @variable

(preproc_include path: (_) @from @all) @import

(comment) @comment
(string_literal) @string
