name: Stilltrue
description: Check that a change leaves the notes that coding agents keep true.
branding:
  icon: check-circle
  color: green

inputs:
  since:
    description: Report only what broke after this revision. Empty checks everything.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  path:
    description: The checkout, made with fetch-depth 0.
    default: .
  docs:
    description: Whether to check the README and the docs too.
    default: "false"
  fail:
    description: Whether an error fails the step. A note or history that cannot be read always does.
    default: "true"

outputs:
  sarif-file:
    description: The findings as SARIF, for code scanning.
    value: ${{ steps.check.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install Stilltrue
      shell: bash
      # Not from the checkout, whose files Python would otherwise import.
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv stilltrue
        stilltrue/bin/pip install --quiet --constraint "$GITHUB_ACTION_PATH/requirements.txt" "$GITHUB_ACTION_PATH"
    - id: check
      name: Check the notes
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        SINCE: ${{ inputs.since }}
        DOCS: ${{ inputs.docs }}
        FAIL: ${{ inputs.fail }}
      run: |
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          echo "::error title=Stilltrue::Verdicts come from history. Give actions/checkout 'fetch-depth: 0'."
          exit 3
        fi
        export STILLTRUE_HOME="$RUNNER_TEMP/stilltrue-home"
        check=("$RUNNER_TEMP/stilltrue/bin/stilltrue" check --no-memory)
        [ -z "$SINCE" ] || check+=("--since=$SINCE")
        [ "$DOCS" != true ] || check+=(--docs)
        status=0
        "${check[@]}" --format github || status=$?
        [ "$status" = 0 ] || [ "$status" = 1 ] || [ "$status" = 3 ] || exit "$status"
        # These two get the first run's remembered answer.
        "${check[@]}" --format markdown >> "$GITHUB_STEP_SUMMARY" || true
        "${check[@]}" --format sarif > "$RUNNER_TEMP/stilltrue.sarif" || true
        echo "sarif-file=$RUNNER_TEMP/stilltrue.sarif" >> "$GITHUB_OUTPUT"
        if [ "$status" = 1 ] && [ "$FAIL" = false ]; then
          grep -q '"executionSuccessful": true' "$RUNNER_TEMP/stilltrue.sarif" && status=0 || status=3
        fi
        exit "$status"
