#!/usr/bin/env bash
# Downloads into FOLDER the talosctl of the newest talosVersion among the given stacks.
set -euo pipefail
folder=${1:?Give a folder and the stacks.}
version=$(node "$(dirname "$0")/talos-version.js" "${@:2}")
[ -n "$version" ] || exit 0

file=talosctl-linux-amd64
[ "$(uname -m)" != aarch64 ] || file=talosctl-linux-arm64
mkdir -p "$folder"
cd "$folder"
for name in "$file" sha256sum.txt; do
  curl --fail --silent --show-error --location --retry 3 --output "$name" \
    "https://github.com/siderolabs/talos/releases/download/$version/$name" ||
    { echo "talosVersion is $version, but that release's $name cannot be downloaded." >&2; exit 1; }
done
awk -v file="$file" '$2 ~ file "$" { print $1 "  " file }' sha256sum.txt | sha256sum --check --quiet
install "$file" talosctl
