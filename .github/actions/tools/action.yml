name: Tools
description: Node, the npm packages, and whichever of Pulumi, talosctl and kubectl the runner lacks
inputs:
  stacks:
    description: Stack names, separated by spaces. talosctl is then that of their newest talosVersion.
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v6
      with:
        node-version: 22
    - uses: mamba-org/setup-micromamba@v3
      with:
        init-shell: none
        generate-run-shell: false
        # Outside the home folder, which outlasts the job on a self-hosted runner.
        micromamba-binary-path: ${{ runner.temp }}/micromamba/micromamba
    - run: sh scripts/with-tools.sh true
      shell: bash
    - if: inputs.stacks != ''
      env:
        STACKS: ${{ inputs.stacks }}
      run: |
        read -ra stacks <<<"$STACKS"
        bash .github/scripts/talosctl.sh "$RUNNER_TEMP/talosctl" "${stacks[@]}"
        echo "$RUNNER_TEMP/talosctl" >>"$GITHUB_PATH"
      shell: bash
