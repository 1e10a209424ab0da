#!/bin/bash
# Writes the registries' mirrors. containerd reads these files at every pull, so it needs no restart.

set_up_mirrors() {
  local folder=/etc/talos-anywhere/registries registry hosts path
  while read -r registry hosts; do
    put "$folder/$registry/hosts.toml" 644 "$MARK"$'\n'"$(printf %b "$hosts")"
  done <<<"$MIRRORS"
  for path in "$folder"/*; do
    [[ $'\n'$MIRRORS == *$'\n'"${path##*/} "* ]] || rm -r "$path"
  done
}

set_up_mirrors </dev/null
