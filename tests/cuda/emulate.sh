#!/usr/bin/env bash
# Checks the CUDA back end without a GPU, under an emulator that finds races and injects faults.
#
#   tests/cuda/emulate.sh EMULATOR BUILD_DIR
#
# BUILD_DIR holds podfit and cuda_test, built with the shared CUDA runtime and with PTX.
set -euo pipefail
shopt -s inherit_errexit

if (($# != 2)); then
  echo "usage: $0 EMULATOR BUILD_DIR" >&2
  exit 2
fi
root=$(dirname "$0")/../..
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
readonly emulator=$1 podfit=$2/podfit cuda_test=$2/tests/cuda/cuda_test root scratch
readonly suite=$root/../shared/suite
readonly example=(place --format json --cluster "$root/data/clusters/half-occupied.json"
  --job "$root/data/jobs/deepseek-v3.json")

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# A result without the keys that tell where and how fast it was found.
answer() {
  grep -Ev '^ *"(backend|backend_reason|device|clock|[a-z]*_ms)":' <<< "$1"
}

# expect_answer RESULT EXPECTED BACKEND
expect_answer() {
  grep -q "\"backend\": \?\"$3\"" <<< "$1" || fail "it did not finish on the $3 back end"
  diff <(answer "$2") <(answer "$1") || fail "the answer is not the CPU's"
}

# places_as_the_cpu PODFIT_ARGUMENT...
# It also allocates only twice: at the start, and when the search reserves its memory.
places_as_the_cpu() {
  local expected result
  expected=$("$podfit" "$@" --backend cpu)
  result=$("$emulator" --seed 4 --global-races --stats "$scratch/stats" "$podfit" "$@" --backend cuda)
  expect_answer "$result" "$expected" cuda
  grep -q 'mallocs=2$' "$scratch/stats" || fail "$(grep -o 'mallocs=.*' "$scratch/stats"), not 2"
}

# falls_back REASON EMULATOR_OPTION...
# The command that it tries is in `search`.
falls_back() {
  echo "The fallback with ${*:2}"
  local expected result status=0
  expected=$("${search[@]}" --backend cpu)
  result=$("$emulator" "${@:2}" "${search[@]}" --backend auto)
  expect_answer "$result" "$expected" cpu
  grep -q "\"backend_reason\": \".*$1" <<< "$result" || fail "the reason does not say '$1'"

  result=$("$emulator" "${@:2}" "${search[@]}" --backend cuda 2> "$scratch/error") || status=$?
  ((status == 1)) || fail "--backend cuda exits with $status"
  [[ -z $result ]] || fail "--backend cuda prints a result"
  grep -q "$1" "$scratch/error" || fail "the error does not say '$1'"
}

# Seeds change the order of warps and blocks, and the GPU's size how blocks share out the starts.
for seed_and_size in '1 4' '2 1' '3 132'; do
  read -r seed multiprocessors <<< "$seed_and_size"
  echo "cuda_test with seed $seed on $multiprocessors multiprocessors"
  PODFIT_REQUIRE_GPU=1 "$emulator" --global-races --seed "$seed" --sms "$multiprocessors" \
    "$cuda_test" --gtest_brief=1 --gtest_filter='-*.Batch*'
done

# launches_of_batch TESTS EMULATOR_OPTION...
launches_of_batch() {
  echo "$1 with ${*:2}" >&2
  PODFIT_REQUIRE_GPU=1 "$emulator" --global-races --stats "$scratch/stats" "${@:2}" \
    "$cuda_test" --gtest_brief=1 --gtest_filter="*.$1*" >&2
  sed -n 's/^total launches=\([0-9]*\).*/\1/p' "$scratch/stats"
}

once=$(launches_of_batch BatchOfOneCopy --seed 5)
copied=$(launches_of_batch BatchOfFourCopies --seed 5)
((0 < once && once == copied)) || fail "16 problems take $once launches, and 4 copies take $copied"
many=$(launches_of_batch BatchOfSixtyFour --seed 6 --sms 132)
alone=$(launches_of_batch BatchOfFourCopies --seed 5 --devices 2)
((alone == copied)) || fail "a batch uses a second device unasked"
shared=$(PODFIT_GPUS=all launches_of_batch BatchOfSixtyFour --seed 7 --devices 2)
((shared > many)) || fail "two devices do not share the batch"
split=$(launches_of_batch BatchOfSixtyFour --seed 8 --memory 96K --sms 1)
((split > many)) || fail "little memory does not split the batch"
scored=$(PODFIT_GPUS=all launches_of_batch BatchOfPlacements --devices 2 --memory 96K)
echo "Launches: $once, $copied, $many, $shared, $split and $scored"

echo "A search that goes on to race many walks"
# The default objective runs more searches, each of which reserves its own memory.
places_as_the_cpu "${example[@]}" --effort best --starts 24 --rounds 16 --objective bytes

echo "A search on a device that is not the thread's own"
expect_answer "$(PODFIT_GPUS=1 "$emulator" --devices 2 "$podfit" "${example[@]}" --effort fast \
  --backend cuda)" "$("$podfit" "${example[@]}" --effort fast --backend cpu)" cuda

echo "A search at the highest effort"
places_as_the_cpu "${example[@]}" --effort max --starts 4 --rounds 2
launches=$(sed -n 's/^total launches=\([0-9]*\).*/\1/p' "$scratch/stats")
((launches > 0)) || fail "it launched no kernel"

search=("$podfit" "${example[@]}" --effort max --starts 4 --rounds 2)
falls_back 'no usable GPU' --devices 0
falls_back 'to allocate memory' --memory 64K
falls_back 'to allocate memory' --fail-malloc 1
falls_back 'to allocate memory' --fail-malloc 2
for ((nth = 1; nth <= launches; ++nth)); do
  falls_back 'too many resources' --fail-launch "$nth"
  falls_back 'launch failure' --fail-kernel "$nth"
done

echo "A general problem"
general=(solve --format json "$root/data/problems/services.json" --effort max --starts 3
  --rounds 3)
places_as_the_cpu "${general[@]}"
launches=$(sed -n 's/^total launches=\([0-9]*\).*/\1/p' "$scratch/stats")
search=("$podfit" "${general[@]}")
falls_back 'to allocate memory' --fail-malloc 2
falls_back 'too many resources' --fail-launch 1
falls_back 'launch failure' --fail-kernel "$launches"

echo "A replay"
printf '%s\n' submit,run_time,devices 0,900,256 5,50,4 10,600,512 20,300,320 > "$scratch/log.csv"
replay=(replay --format json --trace "$scratch/log.csv" --effort fast --slowdown
  --cluster "$root/data/clusters/half-occupied.json")
expect_answer "$("$emulator" --stats "$scratch/stats" "$podfit" "${replay[@]}" --backend cuda)" \
  "$("$podfit" "${replay[@]}" --backend cpu)" cuda
grep -q '^total launches=[1-9]' "$scratch/stats" || fail "it launched no kernel"

if [[ ! -d $suite ]]; then
  echo "Skipped: there is no reference suite at $suite."
  exit
fi
for folder in "$suite"/[sm][0-9]*; do
  for policy in search two-stage; do
    echo "${folder##*/} by $policy"
    places_as_the_cpu place --format json --cluster "$folder/cluster.json" \
      --job "$folder/job.json" --effort fast --policy "$policy"
  done
done
