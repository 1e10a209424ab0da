#!/bin/sh
# Runs the tests that need a real etcd, API server, S3 server or systemd guest. Usage: lab.sh [TEST-FILE...]
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)

if [ "$(uname -s)" != Linux ] || [ "$(id -u)" != 0 ]; then
  echo "The lab makes namespaces and cgroups, so it runs only as root on Linux." >&2
  exit 1
fi

cd "$root"
sh scripts/with-tools.sh bash test/lab/machine/install.sh
[ $# -gt 0 ] || set -- test/lab/*.test.js
status=0
# The files use the same addresses and ports, so each gets namespaces of its own.
for file; do
  sh scripts/with-tools.sh bash test/lab/machine/isolate.sh node --test --test-reporter=spec "$file" || status=1
done
exit $status
