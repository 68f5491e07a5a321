; Comments and strings are found while the file is cut into statements.
(create_table (object_reference name: (_) @name)) @class
(create_view (object_reference name: (_) @name)) @class
(create_materialized_view (object_reference name: (_) @name)) @class
(create_type (object_reference name: (_) @name) (keyword_enum)) @enum
(create_type (object_reference name: (_) @name)) @class
(enum_elements (literal) @name @variant)
(create_function (keyword_function) . (object_reference name: (_) @name @opaque)) @function
(create_trigger (keyword_trigger) . (object_reference name: (_) @name)) @constant
(create_sequence (keyword_sequence) . (object_reference name: (_) @name)) @constant
(create_index column: (_) @name) @constant

(alter_table (rename_object (object_reference name: (_) @name))) @class
(alter_table (object_reference name: (_) @name)) @extension
(rename_column new_name: (_) @name) @field
(column_definition name: (_) @name . (_) @type (keyword_default) . (_) @value) @field
(column_definition name: (_) @name . (_) @type) @field
