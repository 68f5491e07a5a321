// Prints `path, line, kind, name` for each top-level declaration in the scripts that a framework's own compiler finds.
const { readFileSync } = require("node:fs");
const { parse } = require("@babel/parser");

const scriptsOf = {
  vue(text) {
    const { script, scriptSetup } = require("@vue/compiler-sfc").parse(text).descriptor;
    return [script, scriptSetup].filter(Boolean).map((block) => block.content);
  },
  svelte(text) {
    const { instance, module } = require("svelte/compiler").parse(text, { modern: true });
    return [instance, module].filter(Boolean).map(({ content }) => text.slice(content.start, content.end));
  },
  astro(text) {
    const within = (node) => {
      if (node.type === "frontmatter") return [node.value];
      if (node.name !== "script") return (node.children ?? []).flatMap(within);
      return node.attributes.some(({ value }) => value.includes("json")) ? [] : node.children.map(({ value }) => value);
    };
    return within(require("@astrojs/compiler/sync").parse(text, {}).ast);
  },
};

for (const path of process.argv.slice(2)) {
  const text = readFileSync(path, "utf8");
  for (const script of scriptsOf[path.split(".").pop()](text)) {
    const startLine = text.slice(0, text.indexOf(script)).split("\n").length;
    const options = { sourceType: "module", plugins: ["typescript"], errorRecovery: true, startLine };
    for (const statement of parse(script, options).program.body) {
      const node = statement.declaration ?? statement;
      for (const { id } of node.declarations ?? [node]) {
        if (id?.name) console.error([path, id.loc.start.line, node.type, id.name].join("\t"));
      }
    }
  }
}
