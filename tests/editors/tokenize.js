// Highlights files with VS Code's own engine. For each, prints a line of JSON: a list of its lines,
// each a list of [text, innermost scope]. Usage: tokenize.js GRAMMAR FILE...
const fs = require("fs");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

async function main([path, ...files]) {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => textmate.parseRawGrammar(fs.readFileSync(path, "utf8"), path),
  });
  const grammar = await registry.loadGrammar("source.miri");
  for (const file of files) {
    let state = textmate.INITIAL;
    const lines = fs.readFileSync(file, "utf8").split("\n").map((line) => {
      const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
      state = ruleStack;
      return tokens.map((token) => [line.slice(token.startIndex, token.endIndex), token.scopes.at(-1)]);
    });
    console.log(JSON.stringify(lines));
  }
}

main(process.argv.slice(2));
