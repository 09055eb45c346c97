#!/bin/sh
# Bundle CodeMirror into the one generated file that is kept in git, with its licences beside it.
set -eu
vendor=$PWD/widgets/irlens_widgets/vendor
mkdir -p .tools/editor
cp tools/editor/package.json tools/editor/entry.js .tools/editor
cd .tools/editor
npm install --silent --no-audit --no-fund --no-package-lock --ignore-scripts
node_modules/.bin/esbuild entry.js --bundle --minify --format=esm --log-level=warning \
  --banner:js='// CodeMirror 6, built by `make editor`. Its licences are in LICENSES.txt.' \
  --outfile="$vendor/codemirror.mjs"
for licence in $(find node_modules -name 'LICENSE*' -not -path '*esbuild*' | LC_ALL=C sort); do
  printf '== %s ==\n\n' "$(dirname "${licence#node_modules/}")"
  cat "$licence"
  echo
done >"$vendor/LICENSES.txt"
