name: glyphaudit
description: Check that a model evaluation's files support its claims, and write the audit to the step summary.
branding:
  icon: check-square
  color: green

inputs:
  command:
    description: check audits a package. trace checks a folder's reports against its result files, with no plan.
    default: check
  path:
    description: The package or folder, relative to the repository root. Left out, delivery for check and . for trace.
    default: ""
  report:
    description: For trace, the reports to check, one a line. Left out, every Markdown and LaTeX file.
    default: ""
  data:
    description: The reference data folder. Left out, it is looked for in and beside the package.
    default: ""
  plan:
    description: Your plan, in place of the package's own.
    default: ""
  review:
    description: A review record to apply.
    default: ""
  allowed-signers:
    description: Require a signature by one of the SSH keys in this file.
    default: ""
  fail-on:
    description: The mildest outcome that fails the step (warning, unproven or error).
    default: unproven
  formats:
    description: Further formats to write to the reports folder, such as "sarif junit html json".
    default: ""
  extras:
    description: Optional dependencies to install, such as "formats".
    default: ""
  python-version:
    description: The Python that runs glyphaudit. The job's own Python is left as it is.
    default: "3.11"

outputs:
  status:
    description: pass, fail or unproven. Empty if the audit could not run.
    value: ${{ steps.audit.outputs.status }}
  reports:
    description: The folder that holds audit.md, and audit.sarif, audit.xml, audit.html or audit.json.
    value: ${{ steps.audit.outputs.reports }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install glyphaudit
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SOURCE: ${{ github.action_path }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        venv="$RUNNER_TEMP/glyphaudit-venv"
        # Isolated, so that a venv.py or pip.py in the audited repository is not what runs.
        "$PYTHON" -I -m venv "$venv"
        "$venv/bin/python" -I -m pip install --quiet -c "$SOURCE/constraints.txt" "$SOURCE${EXTRAS:+[$EXTRAS]}"
        echo "program=$venv/bin/glyphaudit" >> "$GITHUB_OUTPUT"

    - id: audit
      name: Audit the package
      shell: bash
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        COMMAND: ${{ inputs.command }}
        REPORT: ${{ inputs.report }}
        PACKAGE: ${{ inputs.path }}
        DATA: ${{ inputs.data }}
        PLAN: ${{ inputs.plan }}
        REVIEW: ${{ inputs.review }}
        SIGNERS: ${{ inputs.allowed-signers }}
        FAIL_ON: ${{ inputs.fail-on }}
        FORMATS: ${{ inputs.formats }}
      run: |
        reports="$(mktemp -d "$RUNNER_TEMP/glyphaudit.XXXXXX")"
        echo "reports=$reports" >> "$GITHUB_OUTPUT"
        case "$COMMAND" in
          check) PACKAGE="${PACKAGE:-delivery}" ;;
          trace) PACKAGE="${PACKAGE:-.}" ;;
          *) echo "The input command must be check or trace." >&2; exit 2 ;;
        esac
        options=("--fail-on=$FAIL_ON")
        while IFS= read -r file; do
          if [ -n "$file" ]; then options+=("--report=$file"); fi
        done <<< "$REPORT"
        audit() {
          "$PROGRAM" "$COMMAND" "--format=$1" "--output=$reports/audit.$2" "${options[@]}" \
            ${DATA:+"--data=$DATA"} ${PLAN:+"--plan=$PLAN"} ${REVIEW:+"--review=$REVIEW"} \
            ${SIGNERS:+"--allowed-signers=$SIGNERS"} -- "$PACKAGE"
        }
        code=0
        audit markdown md || code=$?
        if [ ! -f "$reports/audit.md" ]; then
          echo "## glyphaudit could not run; the step's log says why" >> "$GITHUB_STEP_SUMMARY"
          exit 2
        fi
        cat "$reports/audit.md" >> "$GITHUB_STEP_SUMMARY"
        status="$(sed -nE '1s/^[^A-Z]*([A-Z]+):.*/\1/p' "$reports/audit.md" | tr '[:upper:]' '[:lower:]')"
        echo "status=$status" >> "$GITHUB_OUTPUT"
        read -ra asked <<< "${FORMATS//[,$'\n']/ }"
        for format in "${asked[@]}"; do
          suffix="${format/junit/xml}"
          audit "$format" "$suffix" || [ -f "$reports/audit.$suffix" ] || code=2
        done
        exit "$code"
