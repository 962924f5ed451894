name: glyphaudit
description: Check that a model evaluation's files support its claims, and write the audit to the step summary.
branding:
  icon: check-square
  color: green

inputs:
  command:
    description: check audits a package, compare audits result files, and trace checks a folder's reports.
    default: check
  path:
    description: >-
      The package or folder, relative to the repository root. Left out, delivery for check and . for trace.
      For compare, the results, one a line, such as old=git:main:results.
    default: ""
  claim:
    description: For check and compare, your claims, one a line.
    default: ""
  basis:
    description: With observed, your claims are decided on these samples alone, with no interval.
    default: ""
  truth:
    description: Your own labels, masks or references.
    default: ""
  options:
    description: Further options, one a line, such as --group=patient.
    default: ""
  comment:
    description: >-
      With true, keep one comment on the pull request up to date. Where a pull request has several audits,
      give each a name of its own instead.
    default: "false"
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}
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
    description: Optional dependencies to install, such as "formats,remote".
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
      name: Audit
      shell: bash
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        COMMAND: ${{ inputs.command }}
        REPORT: ${{ inputs.report }}
        PACKAGE: ${{ inputs.path }}
        CLAIM: ${{ inputs.claim }}
        BASIS: ${{ inputs.basis }}
        TRUTH: ${{ inputs.truth }}
        OPTIONS: ${{ inputs.options }}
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
          compare) ;;
          *) echo "The input command must be check, compare or trace." >&2; exit 2 ;;
        esac
        words=("--fail-on=$FAIL_ON")
        add_lines() {
          while read -r line; do
            if [ -n "$line" ]; then words+=("$1$line"); fi
          done <<< "$2"
        }
        add_lines --report= "$REPORT"
        add_lines --claim= "$CLAIM"
        add_lines --basis= "$BASIS"
        add_lines --truth= "$TRUTH"
        add_lines --data= "$DATA"
        add_lines --plan= "$PLAN"
        add_lines --review= "$REVIEW"
        add_lines --allowed-signers= "$SIGNERS"
        add_lines "" "$OPTIONS"
        words+=(--)
        add_lines "" "$PACKAGE"
        audit() {
          "$PROGRAM" "$COMMAND" "--format=$1" "--output=$reports/audit.$2" "${words[@]}"
        }
        code=0
        audit markdown md || code=$?
        if [ ! -f "$reports/audit.md" ]; then
          echo "## glyphaudit could not run; the step's log says why" | tee "$reports/audit.md" >> "$GITHUB_STEP_SUMMARY"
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

    - id: comment
      name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment && inputs.comment != 'false' && steps.audit.outputs.reports }}
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SOURCE: ${{ github.action_path }}
        REPORTS: ${{ steps.audit.outputs.reports }}
        NAME: ${{ inputs.comment }}
        TOKEN: ${{ inputs.token }}
      run: |
        "$PYTHON" -I "$SOURCE/action/comment.py" "$REPORTS/audit.md" "$NAME"
