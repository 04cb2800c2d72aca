name: mcp-apps-test
description: Check an MCP Apps server and its views, and put the result in the job summary.

inputs:
  args:
    description: What follows `mcp-apps-test server`, as a shell would read it. Empty uses the project file.
    default: ""
  working-directory:
    description: Where to run.
    default: .

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        echo "digest=$(find . -type f -not -path './.git/*' | sort | git hash-object --stdin-paths | git hash-object --stdin)" >>"$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/mcp-apps-test
        key: mcp-apps-test-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH/harness" --root "$RUNNER_TEMP/mcp-apps-test" --target-dir "$RUNNER_TEMP/mcp-apps-test-build"
    # Saved before the check, as a job that fails would save nothing.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/mcp-apps-test
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
      run: |
        "$GITHUB_ACTION_PATH/scripts/setup" browser
        PATH=$RUNNER_TEMP/mcp-apps-test/bin:$PATH
        echo "$RUNNER_TEMP/mcp-apps-test/bin" >>"$GITHUB_PATH"
        eval "mcp-apps-test server --markdown \"\$GITHUB_STEP_SUMMARY\" $ARGS"
