name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          # test:compat deploys earlier releases from the history.
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/tools
      - run: npm run check
      - run: npm run check:workflows
      - run: npm test
      - run: npm run test:reconcile
      - run: npm run test:rollouts
      - run: npm run test:cli
      - run: npm run test:recovery
      - run: npm run test:platforms
      - run: npm run test:compat
      - run: npm run test:package
