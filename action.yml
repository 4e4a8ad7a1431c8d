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
  release-token:
    description: Can read the repository that hosts this Action, if that is private, to download its release.
    default: ""

runs:
  using: composite
  steps:
    - name: Download aicr
      id: download
      shell: bash
      env:
        SOURCE: ${{ github.action_repository }}
        RELEASE_TOKEN: ${{ inputs.release-token }}
      run: '"$GITHUB_ACTION_PATH/.github/install.sh" download'
    - name: Restore an earlier build
      id: restore
      if: steps.download.outputs.build-key != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/aicr-install
        key: ${{ steps.download.outputs.build-key }}
    - name: Build aicr
      id: build
      if: steps.download.outputs.build-key != '' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.github/install.sh" build'
    - name: Keep the build
      if: steps.build.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/aicr-install
        key: ${{ steps.download.outputs.build-key }}

    # A push has nothing to review. It only builds aicr, for every pull request into its branch.
    - name: Restore stored judgements
      if: github.event_name != 'push'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/aicr/judgements
        key: aicr-${{ github.event.pull_request.number || github.event.issue.number }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: aicr-${{ github.event.pull_request.number || github.event.issue.number }}-
    - name: Review
      if: github.event_name != 'push'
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
      if: always() && github.event_name != 'push'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/aicr/judgements
        key: aicr-${{ github.event.pull_request.number || github.event.issue.number }}-${{ github.run_id }}-${{ github.run_attempt }}
