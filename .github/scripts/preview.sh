#!/usr/bin/env bash
# Plans a stack and writes the comment for it to FOLDER/STACK.md. It fails if the `up` will be refused.
set -euo pipefail
stack=${1:?Give a stack and a folder.}
folder=${2:?Give a stack and a folder.}

errors=$(mktemp)
trap 'rm -f "$errors"' EXIT
mkdir -p "$folder"

code=0
plan=$(node "$(dirname "$0")/../../cli.js" plan --markdown --stack="${PULUMI_ORG:+$PULUMI_ORG/}$stack" 2>"$errors") ||
  code=1
cat "$errors" >&2
if grep -q '^error: There is no stack' "$errors"; then
  # A new stack's file comes before its `pulumi stack init`.
  code=0 plan="Skipped, because the backend has no such stack."
elif [ -z "$plan" ]; then
  plan="The plan failed. The job's log says why."
fi
# shellcheck disable=SC2016 # the backticks are Markdown
printf '#### Plan for `%s`\n\n%s\n' "$stack" "$plan" | tee "$folder/$stack.md"
exit $code
