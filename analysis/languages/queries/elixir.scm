; Everything is a call here, so definitions are told by the name of what is called.
(call . target: (identifier) @call (arguments . (alias) @name @qualified) (#eq? @call "defmodule")) @module
(call . target: (identifier) @call (arguments . (alias) @name @qualified) (#eq? @call "defprotocol")) @interface
(call . target: (identifier) @call (arguments . (alias) @name @qualified) (#eq? @call "defimpl")) @extension
(call
  . target: (identifier) @call
  (arguments . [
    (identifier) @name
    (_ target: (identifier) @name (arguments) @parameters)
    (_ left: [(identifier) @name (_ target: (identifier) @name (arguments) @parameters)])])
  (#match? @call "^def(p|n|np|macrop?|guardp?|delegate)?$")) @function

(unary_operator
  operand: (_
    . target: (identifier) @call
    (arguments (_ left: [(identifier) @name (_ target: (identifier) @name)] right: (_) @value)))
  (#any-of? @call "type" "typep" "opaque")) @alias
(unary_operator
  operand: (_
    . target: (identifier) @call
    (arguments (_ left: (_ target: (identifier) @name @opaque))))
  (#any-of? @call "callback" "macrocallback")) @function
(unary_operator
  operand: (_ . target: (identifier) @call (arguments (alias) @base))
  (#eq? @call "behaviour"))
(unary_operator
  operator: "@"
  operand: (_ . target: (identifier) @call (arguments [(string) (sigil)]))
  (#any-of? @call "moduledoc" "doc" "typedoc")) @comment
(unary_operator
  operator: "@"
  operand: (_ target: (identifier) @name (arguments . (_) @value))
  (#not-match? @name "^((module|type)?doc|spec|typep?|opaque|(macro)?callback|optional_callbacks|behaviour|impl|derive)$")
  (#not-match? @name "^(enforce_keys|(before_|after_)?compile|dialyzer|deprecated|external_resource|[a-z]*tag)$")) @constant

(call
  . target: (identifier) @call
  (arguments [
    (list (atom) @name @field)
    (list (keywords (_ key: (_) @name) @field))
    (keywords (_ key: (_) @name) @field)])
  (#any-of? @call "defstruct" "defexception"))
(call
  . target: (identifier) @call
  (arguments . (atom) @name)
  (#any-of? @call "field" "belongs_to" "has_one" "has_many" "many_to_many" "embeds_one" "embeds_many")) @field
(pair key: (keyword) @name) @key

(call . target: (identifier) @call (arguments . (alias) @base) (#eq? @call "use"))
(call . target: (identifier) @call (arguments . (alias) @from @all) (#eq? @call "import")) @import
(call . target: (identifier) @call (arguments . (alias) @path .) (#eq? @call "alias")) @import
(call . target: (identifier) @call (arguments (alias) @path (keywords (_ value: (alias) @as))) (#eq? @call "alias")) @import
(call . target: (identifier) @call (arguments (_ left: (_) @from right: (tuple (alias) @name))) (#eq? @call "alias")) @import

(comment) @comment
[(string) (charlist) (sigil)] @string
(interpolation) @code
