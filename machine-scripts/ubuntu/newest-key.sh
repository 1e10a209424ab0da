#!/bin/bash
# Each Kubernetes minor's repository serves its own copy of the signing key, and the copy of a minor that is out of
# support is not renewed when it expires. So the join's add_repository also trusts the newest minor's copy.

fetch_key() {
  local key
  key=$(curl --fail --silent --show-error --location --retry 3 --connect-timeout 20 --max-time 120 "$1") &&
    [[ $key == *"BEGIN PGP PUBLIC KEY BLOCK"* ]] && echo "$key"
}

# Usage: newest_key KEY_URL. Prints nothing if the next minor has no repository.
newest_key() {
  local base minor key newest=""
  [[ $1 =~ ^(.*/v1\.)([0-9]+)/deb/Release\.key$ ]] || return 0
  base=${BASH_REMATCH[1]} minor=${BASH_REMATCH[2]}
  # The limit is for a mirror that answers every path.
  for minor in $(seq $((minor + 1)) $((minor + 20))); do
    key=$(fetch_key "$base$minor/deb/Release.key" 2>/dev/null) || break
    newest=$key
  done
  echo "$newest"
}

add_repository() {
  local keyring=/etc/apt/keyrings/$1.asc keys newest
  keys=$(fetch_key "$2") ||
    fail "Cannot fetch an armored PGP key from $2. The machine must reach that repository, or be given a mirror of it."
  newest=$(newest_key "$2")
  # Of two copies of one key, gpgv uses the first.
  if [ -n "$newest" ] && [ "$newest" != "$keys" ]; then keys=$newest$'\n'$keys; fi
  put "$keyring" 644 "$keys"
  put "/etc/apt/sources.list.d/$1.list" 644 "$MARK"$'\n'"deb [signed-by=$keyring] $3 /"
}
