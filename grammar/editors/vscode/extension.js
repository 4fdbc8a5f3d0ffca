// Starts `gpuc lsp`. Everything but the highlighting comes from there.
const { commands, workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;
let latest = Promise.resolve(); // the last restart, so that two never overlap

async function stop() {
  if (client?.isRunning()) await client.stop();
  client = undefined;
}

// The client tells the user if the command cannot be run.
async function start() {
  const settings = workspace.getConfiguration("gpuc");
  const folders = settings.get("moduleFolders").flatMap((folder) => ["-I", folder]);
  const server = { command: settings.get("path"), args: ["lsp", ...folders] };
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "miri" }));
  client = new LanguageClient("gpuc", "gpuc", server, { documentSelector });
  await client.start();
}

function restart() {
  latest = latest.then(stop).then(start).catch(console.error);
  return latest;
}

exports.activate = (context) => {
  context.subscriptions.push(
    commands.registerCommand("gpuc.restart", restart),
    workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("gpuc") && restart()),
  );
  return restart();
};

exports.deactivate = () => latest.then(stop);
