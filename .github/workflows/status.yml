# Fails if a node differs from its stack or is not healthy. It runs once the variable STATUS_STACKS is set.
name: Status

on:
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  status:
    if: vars.STATUS_STACKS != ''
    runs-on: ${{ vars.STATUS_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        stack: ${{ fromJSON(vars.STATUS_STACKS) }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Only installs the official CLI, which can read a state that a current one has written.
      - uses: pulumi/actions@v7
        with:
          pulumi-version: ^3
      - uses: ./.github/actions/tools
        with:
          stacks: ${{ matrix.stack }}
      - run: sh scripts/with-tools.sh node cli.js status --stack="${PULUMI_ORG:+$PULUMI_ORG/}$STACK"
        env:
          STACK: ${{ matrix.stack }}
          PULUMI_ORG: ${{ vars.PULUMI_ORG }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_BACKEND_URL: ${{ secrets.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          AWS_REGION: ${{ vars.AWS_REGION }}
