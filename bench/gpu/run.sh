#!/usr/bin/env bash
# Tests and measures podfit on this machine's GPU in under 8 minutes, and writes one Markdown file.
# It runs from the folder that `make gpu-bundle` makes, and needs only an NVIDIA driver.
#
#   ./run.sh [RESULTS_FILE]
set -euo pipefail
shopt -s inherit_errexit

here=$(cd "$(dirname "$0")" && pwd)
readonly here results=${1:-$here/results.md}
export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$here/lib PODFIT_REQUIRE_GPU=1
export PATH=$PATH:/usr/local/cuda/bin LC_ALL=C

# Seconds for each step at most. Together they stay under 8 minutes on a slow machine too.
readonly test_seconds=40 sanitizer_seconds=30 max_seconds=35 short_seconds=2
readonly cases=("$here"/cases/*)
failures=0

say() {
  printf '%s\n' "$@" | tee -a "$results"
}

# value KEY JSON: podfit writes each top-level key on a line of its own.
value() {
  sed -n "s/^  \"$1\": \"\{0,1\}\([^\"]*[^\",]\).*/\1/p" <<< "$2"
}

# place CASE BACKEND OPTION...
place() {
  "$here/podfit" place --cluster "$1/cluster.json" --job "$1/job.json" --format json \
    --backend "$2" "${@:3}"
}

# check TITLE SECONDS COMMAND...
check() {
  local log status=0 verdict=passed
  log=$(timeout "$2" "${@:3}" 2>&1) || status=$?
  if ((status == 124)); then
    verdict="**not finished** in $2 s"
  elif ((status != 0)); then
    verdict="**failed** with status $status"
    tail -n 40 <<< "$log" >&2
  fi
  ((status == 0)) || ((++failures))
  say "| $1 | $verdict |"
}

run_checks() {
  local tests=("$here/cuda_test" --gtest_brief=1)
  say '' '| Check | Result |' '|---|---|'
  if $emulated; then
    check 'GPU tests' 300 "${tests[@]}"
    say '| compute-sanitizer | not run: it needs a real GPU |'
    return
  fi
  check 'GPU tests' "$test_seconds" "${tests[@]}"
  if ! command -v compute-sanitizer > /dev/null; then
    say '| compute-sanitizer | not run: it is not on the PATH |'
    return
  fi
  for tool in memcheck racecheck synccheck initcheck; do
    check "compute-sanitizer $tool" "$sanitizer_seconds" compute-sanitizer --tool "$tool" \
      --error-exitcode 1 "$here/podfit" place --backend cuda --effort normal --starts 64 \
      --cluster "${cases[0]}/cluster.json" --job "${cases[0]}/job.json"
  done
}

# compare CASE SECONDS OPTION...
# The CPU goes first, and the GPU replays its rounds, so the work is equal even if time runs out.
# Sets cpu_ms, gpu_ms, startup_ms and row.
compare() {
  local cpu gpu same=yes cut=''
  cpu=$(place "$1" cpu --time-limit "$2" "${@:3}")
  gpu=$(place "$1" cuda --rounds "$(value rounds "$cpu")" "${@:3}")
  cpu_ms=$(value solve_ms "$cpu") gpu_ms=$(value solve_ms "$gpu")
  startup_ms=$(value startup_ms "$gpu")
  if [[ $(grep -E '^  "(nodes|cost|iterations)"' <<< "$cpu") != \
    $(grep -E '^  "(nodes|cost|iterations)"' <<< "$gpu") ]]; then
    same='**no**'
    ((++failures))
  fi
  if is_less "$(($2 * 1000))" "$cpu_ms"; then cut=' (cut short)'; fi
  row="| $(value ranks "$cpu") | $(value rounds "$cpu")$cut | $(value iterations "$cpu") | $same |"
}

is_less() {
  awk "BEGIN { exit !(($1) < ($2)) }"
}

timings() {
  awk "BEGIN { printf \" %.0f | %.0f | %.2f | %.0f |\", $cpu_ms, $gpu_ms, $cpu_ms / $gpu_ms, $startup_ms }"
}

measure() {
  local verdicts=() effort folder seconds warm cold
  say '' '| Effort | Ranks | Rounds | Iterations | Same placement | CPU ms | GPU ms | CPU / GPU | CUDA start-up ms |' \
    '|---|---:|---:|---:|---|---:|---:|---:|---:|'
  for effort in normal best max; do
    seconds=$short_seconds warm=none cold=none
    [[ $effort != max ]] || seconds=$max_seconds
    for folder in "${cases[@]}"; do
      compare "$folder" "$seconds" --effort "$effort"
      say "| \`$effort\` $row$(timings)"
      # The switch is the size from which the GPU wins at every larger size too.
      if ! is_less "$gpu_ms" "$cpu_ms"; then warm=none; elif [[ $warm == none ]]; then warm=$((10#${folder##*/})); fi
      if ! is_less "$gpu_ms + $startup_ms" "$cpu_ms"; then cold=none; elif [[ $cold == none ]]; then cold=$((10#${folder##*/})); fi
    done
    verdicts+=("| \`$effort\` | $cold | $warm |")
  done
  say '' '| Effort | Ranks from which the GPU wins, with its start-up | Once it has started |' \
    '|---|---:|---:|' "${verdicts[@]}"
}

compare_without_times() {
  compare "${cases[0]}" 600 --effort fast
  say '' 'The device is emulated, so no times are reported.' '' \
    '| Ranks | Rounds | Iterations | Same placement |' '|---:|---:|---:|---|' "$row"
}

gpu=$(place "${cases[0]}" cuda --rounds 0)
cpu=$(place "${cases[0]}" cpu --rounds 0)
emulated=false
[[ $(value device "$gpu") != ptxsim* ]] || emulated=true

: > "$results"
say "$("$here/podfit" --version) on $(value device "$gpu"), beside $(value threads "$cpu") threads of" \
  "$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo) ($(value device "$cpu"))."
run_checks
if $emulated; then compare_without_times; else measure; fi
echo "Wrote $results in $SECONDS s, with $failures failures." >&2
((failures == 0))
