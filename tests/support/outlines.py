"""A file's facts as readable text, one line for each."""


def outline(facts, content):
    lines = [_definition(definition) for definition in facts.definitions]
    lines += [f"{each.line} import {each.module} {each.name or '-'} {each.alias or '-'}" for each in facts.imports]
    for label, edges in (("comments", facts.comments), ("strings", facts.strings)):
        texts = [content[a:b].decode().replace("\r", "").strip() for a, b in zip(edges[::2], edges[1::2], strict=True)]
        lines.append(f"{label}: " + " | ".join(texts))
    if facts.has_errors:
        lines.append("has errors")
    return "".join(line.replace("\n", "\\n").rstrip() + "\n" for line in lines)


def _definition(definition):
    text = f"{definition.line} {'local ' * definition.local}{definition.kind} "
    text += " > ".join((*definition.container, definition.name))
    if definition.parameters is not None:
        text += f"({', '.join(map(_parameter, definition.parameters))})"
    if definition.bases:
        text += f" < {', '.join(definition.bases)}"
    return text + _typed(definition.type, definition.value)


def _parameter(parameter):
    label = f"{parameter.label} " if parameter.label else ""
    return label + "..." * parameter.variadic + parameter.name + _typed(parameter.type, parameter.default)


def _typed(declared, value):
    return (f": {declared}" if declared is not None else "") + (f" = {value}" if value is not None else "")
