//! Prints `path, line, kind, name` for each declaration that Zig's own parser finds in the files that are named.
const std = @import("std");

pub fn main() !void {
    const memory = std.heap.page_allocator;
    for ((try std.process.argsAlloc(memory))[1..]) |path| {
        const source = try std.fs.cwd().readFileAllocOptions(memory, path, 1 << 24, null, .of(u8), 0);
        const tree = try std.zig.Ast.parse(memory, source, .zig);
        members(tree, path, tree.rootDecls());
    }
}

fn members(tree: std.zig.Ast, path: []const u8, nodes: []const std.zig.Ast.Node.Index) void {
    for (nodes) |node| {
        var one: [1]std.zig.Ast.Node.Index = undefined;
        var two: [2]std.zig.Ast.Node.Index = undefined;
        if (tree.fullFnProto(&one, node)) |function| {
            show(tree, path, "function", function.name_token.?);
        } else if (tree.fullContainerField(node)) |field| {
            show(tree, path, "field", field.ast.main_token);
        } else if (tree.fullVarDecl(node)) |variable| {
            const value = variable.ast.init_node.unwrap() orelse continue;
            if (std.mem.startsWith(u8, tree.getNodeSource(value), "@import")) continue;
            show(tree, path, "variable", variable.ast.mut_token + 1);
            if (tree.fullContainerDecl(&two, value)) |container| members(tree, path, container.ast.members);
        }
    }
}

fn show(tree: std.zig.Ast, path: []const u8, kind: []const u8, token: std.zig.Ast.TokenIndex) void {
    std.debug.print("{s}\t{d}\t{s}\t{s}\n", .{ path, tree.tokenLocation(0, token).line + 1, kind, tree.tokenSlice(token) });
}
