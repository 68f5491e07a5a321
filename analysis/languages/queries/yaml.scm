(block_mapping_pair key: (_) @name) @key
(flow_pair key: (_) @name) @key
(comment) @comment
[(double_quote_scalar) (single_quote_scalar) (block_scalar)] @string
