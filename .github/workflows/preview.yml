name: Preview

on: pull_request

permissions: {}

concurrency:
  group: preview-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # A job's `if` cannot read secrets, so this one lists no stack unless a backend is set.
  stacks:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: read
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: list
        if: env.HAS_BACKEND == 'true'
        env:
          HAS_BACKEND: ${{ secrets.PULUMI_ACCESS_TOKEN != '' || secrets.PULUMI_BACKEND_URL != '' }}
        shell: bash
        run: |
          names=$(bash .github/scripts/stacks.sh . | jq --raw-input --null-input --compact-output '[inputs]')
          [ "$names" = "[]" ] || echo "names=$names" >>"$GITHUB_OUTPUT"

  preview:
    needs: stacks
    if: needs.stacks.outputs.names != ''
    runs-on: ${{ vars.PREVIEW_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 20
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        stack: ${{ fromJSON(needs.stacks.outputs.names) }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Only installs the official CLI: conda-forge's has no Node language host.
      - uses: pulumi/actions@v7
        with:
          pulumi-version: ^3
      - uses: ./.github/actions/tools
        with:
          stacks: ${{ matrix.stack }}
      - run: sh scripts/with-tools.sh bash .github/scripts/preview.sh "$STACK" "$RUNNER_TEMP/previews"
        env:
          STACK: ${{ matrix.stack }}
          PULUMI_ORG: ${{ vars.PULUMI_ORG }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_BACKEND_URL: ${{ secrets.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          HCLOUD_TOKEN: ${{ secrets.HCLOUD_TOKEN }}
          PROXMOX_VE_API_TOKEN: ${{ secrets.PROXMOX_VE_API_TOKEN }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          AWS_REGION: ${{ vars.AWS_REGION }}
          # Provider plugins come through GitHub's API, which limits anonymous callers by address.
          GITHUB_TOKEN: ${{ github.token }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: preview-${{ matrix.stack }}
          path: ${{ runner.temp }}/previews
          retention-days: 1
          overwrite: true

  # The only job that may write, and it runs none of the project's code.
  comment:
    needs: preview
    if: ${{ !cancelled() && needs.preview.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: preview-*
          merge-multiple: true
      - uses: actions/github-script@v8
        with:
          script: |
            const fs = require("node:fs");
            const { issues } = github.rest;
            const thread = { ...context.repo, issue_number: context.issue.number };
            const comments = await github.paginate(issues.listComments, thread);
            for (const file of fs.readdirSync(".").filter((name) => name.endsWith(".md"))) {
              const mark = `<!-- pulumi preview: ${file} -->\n`;
              const body = mark + fs.readFileSync(file, "utf8");
              const earlier = comments.find((c) => c.user?.login === "github-actions[bot]" && c.body.startsWith(mark));
              if (earlier) await issues.updateComment({ ...context.repo, comment_id: earlier.id, body });
              else await issues.createComment({ ...thread, body });
            }
