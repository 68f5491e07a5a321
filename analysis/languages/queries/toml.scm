(table . (_) @name @qualified) @key
(table_array_element . (_) @name @qualified) @key
(pair . (_) @name @qualified . (_) @value) @key
(comment) @comment
(string) @string
