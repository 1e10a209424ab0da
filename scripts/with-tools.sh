#!/bin/sh
# Runs a command with this project's tools and npm packages in place. What the machine lacks comes from conda-forge.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
own_talosctl=$(command -v talosctl || true)
PATH="$root/.tools/bin:$root/node_modules/.bin:$PATH"
export PATH

has_node() { node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a * 1000 + b < 22018 ? 1 : 0)'; }
has_pulumi() { command -v pulumi; }
# 1.12 is the first that knows every config document that this project writes.
has_talosctl() { talosctl version --client --short | grep -E 'v1\.(1[2-9]|[2-9][0-9])\.'; }
# Google Cloud's kubectl is a wrapper that contacts the cluster even to parse flags.
has_kubectl() { kubectl version --client | grep '^Client Version' | grep -v dispatcher; }

missing=
has_node >/dev/null 2>&1 || missing="$missing nodejs=22"
has_pulumi >/dev/null 2>&1 || missing="$missing pulumi-core"
has_talosctl >/dev/null 2>&1 || missing="$missing talosctl"
has_kubectl >/dev/null 2>&1 || missing="$missing kubernetes-client"
for tool in ${EXTRA_TOOLS:-}; do
  command -v "${tool%%:*}" >/dev/null || missing="$missing ${tool#*:}"
done

if [ -n "$missing" ]; then
  conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "Install micromamba, or put these on the PATH (by their conda-forge names):$missing" >&2
    exit 1
  }
  echo "Installing into .tools:$missing" >&2
  verb=create
  [ ! -d "$root/.tools/conda-meta" ] || verb=install
  # shellcheck disable=SC2086 # a list of packages
  "$conda" "$verb" --quiet --yes --prefix "$root/.tools" --override-channels --channel conda-forge $missing >&2
  hash -r
fi

# conda-forge's talosctl lags behind Talos, and refuses newer config documents. It must not hide a newer one.
talos_minor() { "$1" version --client --short 2>/dev/null | sed -n 's/.*v1\.\([0-9][0-9]*\)\..*/\1/p' | grep . || echo 0; }
if [ -n "$own_talosctl" ] && [ -x "$root/.tools/bin/talosctl" ] &&
  [ "$(talos_minor "$own_talosctl")" -gt "$(talos_minor "$root/.tools/bin/talosctl")" ]; then
  # A folder for it alone, since its own may hold older versions of the other tools.
  own="$root/.tools/own-$(printf %s "$own_talosctl" | cksum | cut -d ' ' -f 1)"
  mkdir -p "$own"
  [ -L "$own/talosctl" ] || ln -sf "$own_talosctl" "$own/talosctl"
  PATH="$own:$PATH"
fi

stamp="$root/node_modules/.installed"
if [ "$(cksum <"$root/package-lock.json")" != "$(cat "$stamp" 2>/dev/null)" ]; then
  echo "Installing npm packages" >&2
  (cd "$root" && npm ci --ignore-scripts --no-audit --no-fund >&2)
  cksum <"$root/package-lock.json" >"$stamp"
fi

exec "$@"
