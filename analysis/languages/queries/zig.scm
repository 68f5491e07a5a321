; A type is the value of a constant, or what a function returns.
(VarDecl
  variable_type_function: (_) @as
  (_ (_ . (BUILTINIDENTIFIER) @call (_ (_) @from)))
  (#match? @call "^.import$")) @import
(Decl (_
  variable_type_function: (_) @name
  (_ (_ . (_ . (ContainerDeclType . "enum")))))) @enum
(Decl (_ variable_type_function: (_) @name (_ (_ . (ErrorSetDecl))))) @enum
(Decl (_ variable_type_function: (_) @name (_ (_ . (_ (ContainerDeclType)))))) @class
(Decl (_ function: (_) @name (ParamDeclList) (_) @returns . (#eq? @returns "type"))) @class
(Decl (_ function: (_) @name (ParamDeclList) @parameters (_) @type . (#not-eq? @type "type"))) @function

(Decl (_
  "const" variable_type_function: (_) @name "=" . (_) @value
  (#not-match? @value "^.import[(]"))) @constant
(Decl (_ "var" variable_type_function: (_) @name "=" . (_) @value)) @variable
(Decl (_ variable_type_function: (_) @name) @declaration (#not-match? @declaration "=")) @variable

(ErrorSetDecl (IDENTIFIER) @name @variant)
(ContainerField field_member: (_) @name "=" . (_) @value) @field
(ContainerField field_member: (_) @name) @field
(ContainerField !field_member . (_ (_ . (IDENTIFIER) @name .)) "=" . (_) @value) @variant
(ContainerField !field_member . (_ (_ . (IDENTIFIER) @name .))) @variant
(ContainerField !field_member (doc_comment) . (_ (_ . (IDENTIFIER) @name .)) "=" . (_) @value) @variant
(ContainerField !field_member (doc_comment) . (_ (_ . (IDENTIFIER) @name .))) @variant
(TestDecl) @scope

[(line_comment) (doc_comment) (container_doc_comment)] @comment
[(STRINGLITERALSINGLE) (LINESTRING)] @string
