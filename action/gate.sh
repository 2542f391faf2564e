#!/usr/bin/env bash
# The action's gate. Every input arrives in a GATE_ variable, and none is ever read as shell code or as an option.
set -euo pipefail

cd -- "${GATE_WORKING_DIRECTORY:-.}"
report=evalgate-report.md
summary=${GITHUB_STEP_SUMMARY:-/dev/null}
scratch=$(mktemp -d)
baseline=$scratch/baseline.json

refuse() {
  echo "::error::$1"
  exit 2
}

# Prints the checkout that a path is in, though the path need not exist. actions/checkout can put one in any folder.
checkout_of() {
  local folder=$1
  until [[ -d $folder ]]; do folder=$(dirname -- "$folder"); done
  git -C "$folder" rev-parse --show-toplevel 2>/dev/null
}

# Leaves no file if there is no baseline. A base branch that cannot be read is an error, not a missing baseline.
fetch_baseline() {
  if [[ -z $GATE_BASE_REF ]]; then
    [[ ! -e $GATE_BASELINE ]] || cp -- "$GATE_BASELINE" "$baseline"
    return
  fi
  local checkout path
  if checkout=$(checkout_of "$GATE_BASELINE"); then
    path=$GATE_BASELINE
    [[ $path == /* ]] || path=$(pwd -P)/${path#./}
    path=./${path#"$checkout"/}
  else
    checkout=$(checkout_of "$GATE_SUITE$GATE_JUDGE") || refuse "there is no checkout; run actions/checkout first"
    path=./$GATE_BASELINE
  fi
  # In a merge queue, the base includes the pull requests ahead, with any baseline that they commit.
  local fetch=(fetch --quiet --no-tags) base=${GATE_QUEUE_BASE:-refs/heads/${GATE_BASE_REF#refs/heads/}}
  [[ $(git -C "$checkout" rev-parse --is-shallow-repository) != true ]] || fetch+=(--depth=1)
  git -C "$checkout" "${fetch[@]}" origin "$base" ||
    refuse "cannot fetch the base branch; run actions/checkout first, and let it keep its credentials"
  if git -C "$checkout" cat-file -e "FETCH_HEAD:$path" 2>/dev/null; then
    git -C "$checkout" cat-file blob "FETCH_HEAD:$path" >"$baseline"
  fi
}

# Prints each line that is not blank, without the spaces around it.
lines() {
  sed -e 's/^[[:space:]]*//; s/[[:space:]]*$//; /^$/d' <<<"$1"
}

[[ -z $GATE_SUITE || -z $GATE_JUDGE$GATE_TRACES ]] || refuse "give either suite, or judge and traces"
[[ -n $GATE_SUITE || (-n $GATE_JUDGE && -n $GATE_TRACES) ]] || refuse "give suite, or both judge and traces"
fetch_baseline

running=("--md=$report")
[[ -z $GATE_MODEL ]] || running+=("--model=$GATE_MODEL")
[[ -z $GATE_CONCURRENCY ]] || running+=("--concurrency=$GATE_CONCURRENCY")
[[ -z $GATE_REPLAY ]] || running+=("--replay=$GATE_REPLAY")
gate=("--base=$baseline" "--tolerance=${GATE_TOLERANCE:-0}")
[[ -z $GATE_KEY ]] || gate+=("--key=$GATE_KEY")
[[ $GATE_SAMPLED != true ]] || gate+=(--sampled)
[[ $GATE_ALLOW_REMOVED != true ]] || gate+=(--allow-removed)
[[ $GATE_ALLOW_NEW_FAILURES != true ]] || gate+=(--allow-new-failures)
[[ $GATE_ACCEPT != true ]] || gate+=(--accept)
[[ -z ${GATE_QUEUE_BASE:-} && ${GITHUB_EVENT_NAME:-} != merge_group ]] || gate+=("--accept-label=$GATE_ACCEPT_LABEL")
while IFS= read -r rule; do gate+=("--zero-tolerance=$rule"); done < <(lines "$GATE_ZERO_TOLERANCE")

if [[ ! -e $baseline ]]; then
  notice="There is no baseline${GATE_BASE_REF:+ on the base branch}, so this is the plain verdict."
  echo "::notice::$notice"
  printf '%s\n\n' "$notice" >>"$summary"
fi

# The report quotes models and logs, whose words must not act as workflow commands.
resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$resume"
trap 'echo "::$resume::"; rm -rf "$scratch"' EXIT

rm -f "$report"
status=0
if [[ -n $GATE_JUDGE ]]; then
  judging=("${running[@]}" "--out=$scratch/head.json")
  [[ ! -e $baseline ]] || judging+=(--no-fail)
  [[ $GATE_NO_LLM != true ]] || judging+=(--no-llm)
  [[ -z $GATE_PROVIDER ]] || export BJC_PROVIDER=$GATE_PROVIDER
  judging+=(-- "$GATE_JUDGE")
  while IFS= read -r trace; do judging+=("$trace"); done < <(lines "$GATE_TRACES")
  "$GATE_BJC" judge "${judging[@]}" || status=$?
  head=("--head=$scratch/head.json")
else
  [[ -z $GATE_PROVIDER ]] || running+=("--provider=$GATE_PROVIDER")
  head=(-- "$GATE_SUITE")
fi

# --comment writes the job summary too.
[[ $GATE_COMMENT != true ]] || running+=(--comment)
if [[ -e $baseline && $status != 2 ]]; then
  "$GATE_BJC" compare "${gate[@]}" "${running[@]}" "${head[@]}" || status=$?
elif [[ -n $GATE_SUITE ]]; then
  "$GATE_BJC" run "${running[@]}" "${head[@]}" || status=$?
else
  GATE_COMMENT=false
fi
[[ $GATE_COMMENT == true || ! -e $report ]] || head -c 1000000 "$report" >>"$summary"
exit "$status"
