// Starts `kiln lsp`, and shows its active permutation: in the status bar, as dim lines and as output.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const OUTPUT_SCHEME = "shadekiln-output";

/** @type {LanguageClient} */
let client;

/** What the server has said of each document, by its URI. @type {Map<string, {name: string | null, inactive: object[]}>} */
const permutations = new Map();

/** @param {string} command @param {...string} args */
function execute(command, ...args) {
  return client.sendRequest("workspace/executeCommand", { command, arguments: args });
}

/** @param {vscode.StatusBarItem} status @param {vscode.TextEditorDecorationType} dim */
function showPermutations(status, dim) {
  for (const editor of vscode.window.visibleTextEditors) {
    const inactive = permutations.get(editor.document.uri.toString())?.inactive ?? [];
    editor.setDecorations(dim, inactive.map((range) => client.protocol2CodeConverter.asRange(range)));
  }
  const name = permutations.get(vscode.window.activeTextEditor?.document.uri.toString())?.name;
  if (name) {
    status.text = `$(layers) ${name.split("/").pop()}`;
    status.tooltip = `The active permutation is ${name}`;
    status.show();
  } else {
    status.hide();
  }
}

/** @param {vscode.TextEditor} editor */
async function choosePermutation(editor) {
  const document = editor.document.uri.toString();
  const { active, names } = await execute("kiln.permutations", document);
  const name = await vscode.window.showQuickPick(names, { placeHolder: active ?? "No shader reads this file" });
  if (name) await execute("kiln.selectPermutation", document, name);
}

/** @param {vscode.TextEditor} editor */
async function showOutput(editor) {
  const document = editor.document.uri.toString();
  const { targets } = await execute("kiln.permutations", document);
  const target = await vscode.window.showQuickPick(targets, { placeHolder: "Show the output for which target?" });
  if (!target) return;
  const path = `${editor.document.uri.path}.${target}`;
  const uri = vscode.Uri.from({ scheme: OUTPUT_SCHEME, path, query: JSON.stringify([document, target]) });
  await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
}

/** @param {vscode.Uri} uri */
async function outputText(uri) {
  try {
    return (await execute("kiln.showOutput", ...JSON.parse(uri.query))).text;
  } catch (error) {
    return `// ${error.message}\n`;
  }
}

/** @param {vscode.ExtensionContext} context */
async function activate(context) {
  const command = vscode.workspace.getConfiguration("shadekiln").get("path");
  const documentSelector = [{ scheme: "file", pattern: "**/workspace.toml" }];
  for (const language of ["glsl", "hlsl", "wgsl"]) {
    documentSelector.push({ scheme: "file", language }, { scheme: "untitled", language });
  }
  // Windows looks for a program in the current folder first, so that must not be the workspace.
  const server = { command, args: ["lsp"], options: { cwd: context.extensionPath } };
  client = new LanguageClient("shadekiln", server, { documentSelector, initializationOptions: { ownInterface: true } });

  const status = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Right);
  status.command = "shadekiln.choosePermutation";
  const dim = vscode.window.createTextEditorDecorationType({ opacity: "0.5", isWholeLine: true });
  const outputChanged = new vscode.EventEmitter();
  const refreshOutputs = () => {
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.scheme === OUTPUT_SCHEME) outputChanged.fire(uri);
    }
  };
  const inEditor = (run) => () => vscode.window.activeTextEditor && run(vscode.window.activeTextEditor);

  context.subscriptions.push(
    status,
    dim,
    client.onNotification("kiln/activePermutation", (params) => {
      permutations.set(vscode.Uri.parse(params.uri).toString(), params);
      showPermutations(status, dim);
      refreshOutputs();
    }),
    vscode.window.onDidChangeActiveTextEditor(() => showPermutations(status, dim)),
    vscode.window.onDidChangeVisibleTextEditors(() => showPermutations(status, dim)),
    vscode.workspace.onDidSaveTextDocument(refreshOutputs),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => permutations.delete(uri.toString())),
    vscode.workspace.registerTextDocumentContentProvider(OUTPUT_SCHEME, {
      onDidChange: outputChanged.event,
      provideTextDocumentContent: outputText,
    }),
    vscode.commands.registerCommand("shadekiln.choosePermutation", inEditor(choosePermutation)),
    vscode.commands.registerCommand("shadekiln.showOutput", inEditor(showOutput)),
  );
  await client.start();
}

module.exports = { activate, deactivate: () => client?.stop() };
