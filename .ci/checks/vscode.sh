# The extension for VS Code builds to a .vsix.
# Apt: unzip
# Conda: nodejs=22
cp "$ROOT"/editors/vscode/{*.json,*.js,*.md} .
npm install --silent --no-audit --no-fund
npm run --silent package
unzip -p shadekiln.vsix extension/dist/extension.js >bundle.js
node --check bundle.js
grep -q 'kiln/activePermutation' bundle.js || fault "the bundle lacks our code"
