(mod_item name: (_) @name) @module
(struct_item name: (_) @name) @class
(union_item name: (_) @name) @class
(enum_item name: (_) @name) @enum
(enum_variant name: (_) @name) @variant
(trait_item name: (_) @name) @interface
(trait_item bounds: (trait_bounds [(type_identifier) (scoped_type_identifier) (generic_type)] @base))
(impl_item type: (reference_type type: (_) @name @qualified)) @extension
(impl_item type: (_) @name @qualified) @extension
(impl_item trait: (_) @base)
(type_item name: (_) @name type: (_) @value) @alias
(associated_type name: (_) @name) @alias
(field_declaration name: (_) @name) @field

(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name) @macro
(const_item name: (_) @name) @constant
(static_item name: (_) @name) @constant

(use_declaration argument: (_) @tree) @import

[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal)] @string
