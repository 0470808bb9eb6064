# shellcheck shell=bash disable=SC2154
# ./run test-kernels. Its variables are ./run's.

# Test programs, each with the cases to run if not all. Together they launch every kernel.
kernel_tests=(
  elements_kernel_tour
  'elements_contract device_memory*,a_source_gives_the_same_on*'
  'kernels_fft powers*,long_rows*'
  elements_imaging_{calibrator_pass,gridder,gridder_tiles,polconverter,regridder}
)

# Runs the entry $2 under the tool $1. Some cases ask for too much memory on purpose.
sanitize_one() {
  local program cases output
  read -r program cases <<<"$2"
  if output=$(GST_CHECKS=${cases:-*} compute-sanitizer --tool "$1" --error-exitcode 9 \
    --report-api-errors no "$build/tests/$program" 2>&1) && [[ $output == *'Checks: '[1-9]* ]]; then
    echo "$1: $2: clean"
  else
    printf '%s: %s: FAILED\n%s\n' "$1" "$2" "$(tail -n 60 <<<"$output")"
    return 1
  fi
}

sanitize_kernels() {
  local tool entry
  export build XCORR_BACKEND=cuda XCORR_POISON=1 XCORR_SOURCE_ROOT=$root
  export -f sanitize_one
  for tool; do
    for entry in "${kernel_tests[@]}"; do
      printf '%s\0' "$tool" "$entry"
    done
  done | xargs -0 -n 2 -P "$(nproc)" bash -c 'sanitize_one "$@"' bash
}

run_test-kernels() {
  command -v compute-sanitizer >/dev/null ||
    die "test-kernels needs a GPU, and compute-sanitizer from the CUDA toolkit on the path"
  [[ $# -gt 0 ]] || set -- memcheck racecheck
  prepare_everything "${stock_plugins[@]}"
  ninja -C "$build" >&2
  use_plugin
  sanitize_kernels "$@" || die "compute-sanitizer found a fault, or a test failed"
}
