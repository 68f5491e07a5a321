(pair key: (_) @name) @key
(comment) @comment
(string) @string
