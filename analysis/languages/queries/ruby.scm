(module name: (_) @name @qualified @mixin) @module
(class name: (_) @name @qualified) @class
(superclass (_) @base)
(_
  . method: (identifier) @call
  arguments: (_ [(constant) (scope_resolution)] @base)
  (#any-of? @call "include" "extend" "prepend"))

(method name: (_) @name) @function
(singleton_method name: (_) @name) @method
(alias name: (_) @name @opaque) @method
(_
  . method: (identifier) @call
  arguments: (_ (simple_symbol) @name @opaque)
  (#match? @call "^((class_|[cm])?attr(_reader|_writer|_accessor)?|class_attribute|delegate)$")) @field
; Calls that define the method which their first argument names.
(_
  . method: (identifier) @call
  arguments: (_ . (simple_symbol) @name @opaque)
  (#any-of? @call
    "alias_method" "define_method" "scope" "attribute" "enum" "belongs_to" "has_one" "has_many"
    "has_and_belongs_to_many")) @method

(assignment
  left: (constant) @name
  right: (_ receiver: (constant) @maker method: (identifier) @call)
  (#any-of? @maker "Struct" "Class" "Data")
  (#any-of? @call "new" "define")) @class
(assignment left: [(constant) (scope_resolution)] @name @qualified) @constant
(assignment left: (global_variable) @name) @variable
(assignment left: [(instance_variable) (class_variable)] @name @assigned) @member
(operator_assignment left: [(instance_variable) (class_variable)] @name @assigned) @member
(pair key: [(hash_key_symbol) (simple_symbol) (string)] @name) @key

(_
  . method: (identifier) @call
  arguments: (_ (string) @from @all)
  (#any-of? @call "require" "require_relative")) @import

(comment) @comment
[(string) (heredoc_body) (regex)] @string
(interpolation) @code
