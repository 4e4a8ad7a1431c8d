name: aicr
description: Review a pull request against your team's criteria, with one status check for each.
branding:
  icon: check-circle
  color: green

inputs:
  github-token:
    description: Needs to write statuses and pull requests, and to read contents.
    default: ${{ github.token }}
  settings:
    description: A settings file or folder. One in the repository is read from the base branch.
    default: ""
  repo-path:
    description: The repository's place in the settings.
    default: ""
  apply-suggestions:
    description: Add the suggested labels and request the suggested reviewers.
    default: "false"

runs:
  using: composite
  steps:
    - name: Install aicr
      shell: bash
      env:
        SOURCE: ${{ github.action_repository }}
      run: '"$GITHUB_ACTION_PATH/.github/install.sh"'
    - name: Restore stored judgements
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/aicr/judgements
        key: aicr-${{ github.event.pull_request.number }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: |
          aicr-${{ github.event.pull_request.number }}-
          aicr-
    - name: Review
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        AICR_CACHE_DIR: ${{ runner.temp }}/aicr
        SETTINGS: ${{ inputs.settings }}
        REPO_PATH: ${{ inputs.repo-path }}
        APPLY: ${{ inputs.apply-suggestions == 'true' && '1' || '' }}
      # With exec, a cancelled job's signal reaches aicr, which ends its checks.
      run: exec aicr review --pr event ${SETTINGS:+--settings "$SETTINGS"} ${REPO_PATH:+--repo-path "$REPO_PATH"} ${APPLY:+--apply-suggestions}
    - name: Keep stored judgements
      if: always()
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/aicr/judgements
        key: aicr-${{ github.event.pull_request.number }}-${{ github.run_id }}-${{ github.run_attempt }}
