; A name's owner is what an expression puts before it, as in `var.region` and `aws_s3_bucket.assets`.
(block
  . (identifier) @owner . (string_lit) @name @opaque
  (body (attribute (identifier) @setting (expression) @value))
  (#any-of? @owner "variable" "output")
  (#any-of? @setting "default" "value")) @variable
(block . (identifier) @owner . (string_lit) @name @opaque (#any-of? @owner "variable" "output")) @variable
(block . (identifier) @owner (body (attribute (identifier) @name (expression) @value) @variable) (#eq? @owner "locals"))
(config_file (body (block . (identifier) . (string_lit) @owner . (string_lit) @name) @variable))
(config_file (body (block . (identifier) @owner . (string_lit) @name . (block_start)) @variable))
(config_file (body (attribute (identifier) @name (expression) @value) @variable))

(attribute (identifier) @name (expression) @value) @key
(block . (identifier) @name . (block_start)) @key
(object_elem key: (_ [(variable_expr) (literal_value)]) @name val: (_) @value) @key

(comment) @comment
[(string_lit) (quoted_template) (heredoc_template)] @string
[(template_interpolation) (template_directive)] @code
