"""C and C++ wrap a name in any number of pointers, arrays and parameter lists, which a query cannot follow."""

from tree_sitter import Node

_FIELDLESS = frozenset({"reference_declarator", "parenthesized_declarator", "variadic_declarator"})


def unwrap_declarator(node: Node) -> tuple[Node, Node | None, Node | None]:
    """The name, the parameter list if it names a function rather than a pointer to one, and the initialiser."""
    parameters = value = None
    while (kind := node.type).endswith("_declarator"):
        if kind == "function_declarator":
            parameters = node.child_by_field_name("parameters")
        elif kind == "init_declarator":
            value = node.child_by_field_name("value")
        elif kind in ("pointer_declarator", "reference_declarator"):
            parameters = None
        inner = node.child_by_field_name("declarator")
        if inner is None and node.named_child_count:
            inner = node.named_children[-1 if kind in _FIELDLESS else 0]
        if inner is None:
            break
        node = inner
    return node, parameters, value
