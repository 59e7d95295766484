name: opmatrix drift
description: Fails when a library's generated code, doc comments or kernels no longer agree with its support matrix.
inputs:
  config:
    description: The opmatrix.toml or pyproject.toml. By default, the one at the root of the workspace.
    default: ""
  checks:
    description: Only these, of lint, generate, doxygen and probe, with spaces between them.
    default: ""
  build:
    description: Shell commands that build the adapter. They run before the checks, with opmatrix on the PATH.
    default: ""
  python-version:
    description: The Python that opmatrix is installed into. The job's own stays as it is.
    default: "3.12"
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false
    - name: Install opmatrix from this action's own files
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        prefix="$RUNNER_TEMP/opmatrix"
        "$PYTHON" -m venv --clear "$prefix/venv"
        "$prefix/venv/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
        # Only the command goes on the PATH, and CMake finds the package beside it.
        mkdir -p "$prefix/bin"
        ln -sfn "$prefix/venv/bin/opmatrix" "$prefix/bin/opmatrix"
        ln -sfn "$prefix/venv/share" "$prefix/share"
        echo "$prefix/bin" >> "$GITHUB_PATH"
    - name: Build
      if: inputs.build != ''
      shell: bash
      env:
        BUILD: ${{ inputs.build }}
      run: bash -eo pipefail -c "$BUILD"
    - name: Check for drift
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        CHECKS: ${{ inputs.checks }}
      run: |
        read -ra chosen <<< "${CHECKS//$'\n'/ }"
        opmatrix drift "${chosen[@]}" ${CONFIG:+"--config=$CONFIG"}
