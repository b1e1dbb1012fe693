#!/usr/bin/env bash
# Rebuilds book/_static/katex from the npm package. Needs npm; building the book does not.
set -euo pipefail
version=0.19.12
target="$(cd "$(dirname "$0")/.." && pwd)/book/_static/katex"
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT

cd "$work"
tar xzf "$(npm pack --silent "katex@$version")"
rm -rf "$target"
mkdir -p "$target/fonts"
cp package/LICENSE package/dist/katex.min.js "$target"
cp package/dist/fonts/*.woff2 "$target/fonts"
# Every current browser reads WOFF2, so the other two font formats are left out.
sed -E 's/,url\([^)]*\.(woff|ttf)\) format\("[a-z]*"\)//g' package/dist/katex.min.css >"$target/katex.min.css"
