#!/bin/bash
# Installs the lab's tools, and builds what it keeps between runs under .tools/lab.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
tools=$(cd "$here/../../.." && pwd)/.tools
cache=$tools/lab

debian_tools() {
  local pair missing=()
  for pair in mmdebstrap:mmdebstrap systemd-nspawn:systemd-container ip:iproute2 apt-ftparchive:apt-utils gpg:gnupg \
    gpg-agent:gpg-agent ssh:openssh-client openssl:openssl shellcheck:shellcheck age:age zstd:zstd \
    wg:wireguard-tools wireguard-go:wireguard-go nft:nftables ping:iputils-ping; do
    command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
  done
  [ -e /usr/share/keyrings/debian-archive-keyring.gpg ] || missing+=(debian-archive-keyring)
  [ ${#missing[@]} -gt 0 ] || return 0
  command -v apt-get >/dev/null || { echo "The lab needs these Debian packages: ${missing[*]}" >&2 && exit 1; }
  echo "Installing ${missing[*]}" >&2
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
}

conda_prefix() {
  local prefix=$cache/$1 conda
  shift
  [ "$(cat "$prefix/.installed" 2>/dev/null)" != "$*" ] || return 0
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    { echo "The lab needs micromamba to install $*." >&2 && exit 1; }
  echo "Installing $*" >&2
  rm -rf "$prefix"
  "$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
  echo "$*" >"$prefix/.installed"
}

guest() {
  local recipe
  recipe=$(cksum <"$here/build-guest.sh")
  [ "$(cat "$cache/guest/.built" 2>/dev/null)" != "$recipe" ] || return 0
  echo "Building the guest's root file system" >&2
  rm -rf "$cache/guest"
  unshare --mount bash "$here/build-guest.sh" "$cache/guest"
  echo "$recipe" >"$cache/guest/.built"
}

# with-tools.sh can install into .tools only while that is absent or a conda prefix.
mkdir -p "$cache" "$tools/conda-meta"
touch "$tools/conda-meta/history"

debian_tools
guest &
building=$!
conda_prefix current etcd kubernetes-server=1.34.3
conda_prefix storage minio-server
conda_prefix previous kubernetes-node=1.33.4
wait "$building"
