// Activates the extension with stand-ins for VS Code and its client, changes a setting, and prints
// what the client was asked to do. Usage: activate.js EXTENSION
const Module = require("module");

const settings = { path: "gpuc", moduleFolders: [] };
let onChange;
const standIns = {
  vscode: {
    commands: { registerCommand() {} },
    workspace: {
      getConfiguration: () => ({ get: (key) => settings[key] }),
      onDidChangeConfiguration: (listener) => { onChange = listener; },
    },
  },
  "vscode-languageclient/node": {
    LanguageClient: class {
      constructor(id, name, server) { this.server = server; }
      isRunning() { return true; }
      async start() { console.log("start", this.server.command, ...this.server.args); }
      async stop() { console.log("stop"); }
    },
  },
};
const load = Module._load;
Module._load = (name, ...rest) => standIns[name] ?? load(name, ...rest);

(async () => {
  const extension = require(process.argv[2]);
  await extension.activate({ subscriptions: [] });
  Object.assign(settings, { path: "/opt/gpuc", moduleFolders: ["lib"] });
  onChange({ affectsConfiguration: (section) => section === "gpuc" });
  await extension.deactivate();
})();
