name: Cujo
description: Review a pull request by running it in throwaway boxes, and write the result to the job summary.

inputs:
  token:
    description: A token that can read the repository's contents. It is used to fetch, and the scan never has it.
    default: ${{ github.token }}
  base:
    description: The branch, or full commit id, to compare with. The `.cujo.yml` at its tip applies.
    default: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref }}
  head:
    description: The commit to review.
    default: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}

outputs:
  verdict:
    description: "`pass`, `warn`, `block` or `inconclusive`. The last two fail the step, unless the mode is advisory."
    value: ${{ steps.scan.outputs.verdict }}
  result:
    description: The path of the result as JSON.
    value: ${{ steps.scan.outputs.result }}

runs:
  using: composite
  steps:
    - name: Install Cujo
      shell: bash
      run: cd "$GITHUB_ACTION_PATH/../../.." && scripts/install-packages.sh && scripts/make-venv.sh
    - name: Fetch the code
      shell: bash
      env:
        TOKEN: ${{ inputs.token }}
        BASE: ${{ inputs.base }}
        HEAD: ${{ inputs.head }}
      run: '"$GITHUB_ACTION_PATH/fetch.sh"'
    - name: Scan
      id: scan
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scan.sh" "$GITHUB_ACTION_PATH/../../../.venv/bin"'
