name: bjc gate
description: Fail the build when a prompt or an agent gets worse than the base branch's baseline.
branding:
  icon: check-circle
  color: green

inputs:
  suite:
    description: The suite to run. Give this, or judge and traces.
    default: ""
  judge:
    description: A judge.bj, a judge.yaml, a generated module, or a spec's folder.
    default: ""
  traces:
    description: The logs for the judge, as files, folders or globs, one on each line.
    default: ""
  baseline:
    description: The baseline's path. On a pull request it is read from the base branch.
    default: evalgate.baseline.json
  provider:
    description: Use this provider, whatever the suite says.
    default: ""
  model:
    description: Use this model, whatever the suite says.
    default: ""
  tolerance:
    description: The drop in score to allow, from 0 to 1.
    default: "0"
  key:
    description: The metadata field that pairs trajectories with the baseline's.
    default: ""
  sampled:
    description: Test drops against noise even where each case or trajectory ran once.
    default: "false"
  concurrency:
    description: Cases, or a judge's model calls, to run at a time.
    default: ""
  no-llm:
    description: Skip a judge's checks that need a model.
    default: "false"
  replay:
    description: A file of recorded model replies to use, so that no key is needed.
    default: ""
  zero-tolerance:
    description: Rules that fail on any violation, one on each line.
    default: ""
  allow-removed:
    description: Allow cases and rules to be removed.
    default: "false"
  allow-new-failures:
    description: Allow new cases and rules to fail.
    default: "false"
  accept-label:
    description: The pull request label that accepts a regression.
    default: accept-regression
  comment:
    description: Keep the report in a comment on the pull request.
    default: "true"
  comment-key:
    description: Tells this job's comment from those of other jobs with the same suite. By default, the job's matrix.
    default: ""
  working-directory:
    description: The folder that the paths start from, and that the agent runs in.
    default: "."
  github-token:
    description: The token for the comment.
    default: ${{ github.token }}
  python:
    description: The Python, 3.11 or later, that runs bjc and any agent that is a function.
    default: python3
  version:
    description: Accepted for evalgate's workflows. The action installs bjc from the ref in `uses`.
    default: latest
    deprecationMessage: This has no effect. Choose the version with the ref in `uses`.

runs:
  using: composite
  steps:
    - name: Install bjc
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
        ACTION_PATH: ${{ github.action_path }}
      run: |
        "$PYTHON" -m venv --system-site-packages "$RUNNER_TEMP/bjc"
        "$RUNNER_TEMP/bjc/bin/python" -m pip install --quiet "$ACTION_PATH"

    - name: Run the gate
      shell: bash
      env:
        ACTION_PATH: ${{ github.action_path }}
        GATE_BJC: ${{ runner.temp }}/bjc/bin/bjc
        GATE_SUITE: ${{ inputs.suite }}
        GATE_JUDGE: ${{ inputs.judge }}
        GATE_TRACES: ${{ inputs.traces }}
        GATE_BASELINE: ${{ inputs.baseline }}
        GATE_PROVIDER: ${{ inputs.provider }}
        GATE_MODEL: ${{ inputs.model }}
        GATE_TOLERANCE: ${{ inputs.tolerance }}
        GATE_KEY: ${{ inputs.key }}
        GATE_SAMPLED: ${{ inputs.sampled }}
        GATE_CONCURRENCY: ${{ inputs.concurrency }}
        GATE_NO_LLM: ${{ inputs.no-llm }}
        GATE_REPLAY: ${{ inputs.replay }}
        GATE_ZERO_TOLERANCE: ${{ inputs.zero-tolerance }}
        GATE_ALLOW_REMOVED: ${{ inputs.allow-removed }}
        GATE_ALLOW_NEW_FAILURES: ${{ inputs.allow-new-failures }}
        GATE_COMMENT: ${{ inputs.comment }}
        GATE_ACCEPT: ${{ contains(github.event.pull_request.labels.*.name, inputs.accept-label) }}
        GATE_BASE_REF: ${{ github.base_ref || github.event.merge_group.base_ref }}
        GATE_ACCEPT_LABEL: ${{ inputs.accept-label }}
        GATE_QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        GATE_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        BJC_COMMENT_KEY: ${{ inputs.comment-key }}
        BJC_MATRIX: ${{ toJSON(matrix) }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
      run: bash "$ACTION_PATH/action/gate.sh"
