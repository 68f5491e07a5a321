; `M` is the module itself, which callers know by its file's name.
(function_declaration name: (identifier) @name) @function
(function_declaration
  name: (_ table: (_) @module_table [field: (_) @name method: (_) @name])
  (#any-of? @module_table "M" "_M")) @function
(function_declaration name: (_ table: (_) @owner [field: (_) @name method: (_) @name])) @method

(assignment_statement
  (variable_list . (identifier) @as)
  (expression_list . (function_call name: (_) @call arguments: (_ (string) @from)) .)
  (#eq? @call "require")) @import
(assignment_statement
  (variable_list . (identifier) @name)
  (expression_list . (function_definition) @parts)) @function
(assignment_statement
  (variable_list . (_ table: (_) @module_table field: (identifier) @name))
  (expression_list . (function_definition) @parts)
  (#any-of? @module_table "M" "_M")) @function
(assignment_statement
  (variable_list . (_ table: (_) @owner field: (identifier) @name))
  (expression_list . (function_definition) @parts)) @method

(assignment_statement
  (variable_list . (identifier) @name .)
  (expression_list) @value
  (#not-match? @value "^require[ (]")) @variable
(variable_declaration (variable_list (identifier) @name)) @variable
(assignment_statement
  (variable_list . (_ table: (_) @module_table field: (identifier) @name) .)
  (expression_list) @value
  (#any-of? @module_table "M" "_M")) @variable
(assignment_statement
  (variable_list . (_ table: (_) @owner field: (identifier) @name) .)
  (expression_list) @value) @variable

(field name: [(identifier) (string)] @name value: (function_definition) @parts) @entry
(field name: [(identifier) (string)] @name) @key
(chunk (return_statement) @exports)
(function_definition body: (_) @scope)

(comment) @comment
(string) @string
