# Uses no secret, so it runs for forks too.
name: Rehearse

on: pull_request

permissions:
  contents: read

concurrency:
  group: rehearse-${{ github.ref }}
  cancel-in-progress: true

jobs:
  rehearse:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          # HEAD is the pull request merged into the base branch, which is its first parent.
          fetch-depth: 2
          persist-credentials: false
      - id: list
        run: echo "names=$(bash .github/scripts/stacks.sh . | paste -sd ' ')" >>"$GITHUB_OUTPUT"
      - uses: ./.github/actions/tools
        with:
          stacks: ${{ steps.list.outputs.names }}
      - run: bash .github/scripts/rehearse.sh HEAD^1
