(function_definition name: (_) @name @opaque) @function
; An assignment in front of a command lasts only for that command.
(command (variable_assignment) @scope)
(variable_assignment name: (variable_name) @name) @variable

(command name: (_) @call . argument: (_) @from @all (#any-of? @call "source" ".")) @import

(comment) @comment
[(string) (raw_string) (heredoc_body)] @string
[(command_substitution) (expansion) (simple_expansion)] @code
