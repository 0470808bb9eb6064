# shellcheck shell=bash disable=SC2154
# ./run fuzz. Its variables are ./run's.

# The sources whose string constants make up each target's dictionary.
declare -A fuzz_vocabulary=(
  [array-file]='elements/formats/*/@(npy-header|mrc-reader|fits-reader|fits-hdu).c'
  [caps]='plugin/*/@(caps|observation-tag|beam|channels|notes|raster|shard|table).c plugin/include/gst/xcorr/fields.h'
  [catalog]='elements/formats/*/@(text-*|npy-header|fits-columns|expression*).c elements/survey/column-names.c'
  [dada]='elements/formats/*/dada-*.c'
  [element-input]='plugin/*/@(caps|beam|channels|shard|table).c plugin/include/gst/xcorr/fields.h'
  [guppi]='elements/formats/*/guppi-@(header|file|reader).c'
  [hdf5]='elements/formats/*/@(uvh5-header|hdf5-types|hdf5-units).c tests/fuzz/hdf5-maker.c'
  [job]='elements/signal/@(*-settings|fft-placement|template-grid).c'
  [property]='elements/formats/*/expression*.c'
  [source-list]='elements/formats/*/@(rts|yaml|fits)-list.c'
  [survey-file]='elements/formats/*/healpix-*.c'
  [telescope]='elements/radio/array-files.c'
  [tiff]='elements/formats/array/tiff-description.c tests/fuzz/tiff-maker.c'
  [uvfits]='elements/formats/*/uvfits-*.c'
)

write_dictionary() (
  cd "$root" || return
  shopt -s extglob
  printf '"%s"\n' '\x0a'
  # shellcheck disable=SC2086
  grep -ohE '"[[:alnum:]_-]{2,24}"' /dev/null ${fuzz_vocabulary[$1]:-} | sort -u || true
)

build_fuzzer() {
  local flags='-g1 -fsanitize=fuzzer-no-link,float-cast-overflow'

  install_packages "${build_packages[@]}" "${test_packages[@]}" "${stock_plugins[@]}" \
    "${fuzz_packages[@]}"
  [[ -f $fuzz_build/build.ninja ]] ||
    CC=clang CXX=clang++ meson setup "$fuzz_build" "$root" -Dfuzzer=true -Dtests=enabled \
      -D{cuda,gdal,mpi,introspection}=disabled -Doptimization=1 -Ddebug=false \
      -Db_sanitize=address,undefined -Db_lundef=false -D{c,cpp}_args="$flags" >&2
  ninja -C "$fuzz_build" tests/fuzz/xcorr-fuzz >&2
}

# Prints the CPU seconds of the process $1, and fails once it has ended.
cpu_seconds() {
  awk -v hz="$(getconf CLK_TCK)" '$3 == "Z" { exit 1 } { print int(($14 + $15) / hz) }' \
    "/proc/$1/stat" 2>/dev/null
}

# Fuzzes the target $1 for $2 seconds of CPU time, or until it finds a fault.
fuzz_target() {
  local kept=$fuzz_build/fuzzing/$1 scratch fuzzer pid now used=0 status=0 outcome='no fault'

  mkdir -p "$kept/corpus"
  write_dictionary "$1" >"$kept/dictionary"
  scratch=$(mktemp -d)
  fuzzer=(env -C "$scratch" -u GST_PLUGIN_PATH XCORR_FUZZ_TARGET="$1" OMP_NUM_THREADS=1
    GST_REGISTRY="$fuzz_build/registry.bin" G_SLICE=always-malloc
    ASAN_OPTIONS=quarantine_size_mb=16:malloc_context_size=12
    LSAN_OPTIONS="suppressions=$root/tests/support/leaks.supp"
    UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
    "$fuzz_build/tests/fuzz/xcorr-fuzz" -seed=1 -timeout=20 -rss_limit_mb=2048 -malloc_limit_mb=512
    -detect_leaks=0 -artifact_prefix="$kept/" "$kept/corpus" "$root/tests/fuzz/seeds/$1")
  "${fuzzer[@]}" -print_final_stats=1 -dict="$kept/dictionary" &>"$kept/log" &
  pid=$!
  # shellcheck disable=SC2064
  trap "kill $pid; rm -rf '$scratch'" EXIT
  while ((used < $2)) && now=$(cpu_seconds "$pid"); do
    used=$now
    sleep 0.5
  done
  # libFuzzer takes this as a request to finish.
  kill -USR1 "$pid" 2>/dev/null || true
  wait "$pid" || status=1
  trap - EXIT
  # Looking for leaks after each input is slow, so one pass over the corpus does it at its exit.
  ((status != 0)) || "${fuzzer[@]}" -runs=0 &>>"$kept/log" || status=1
  ((status == 0)) || outcome="A FAULT; see $kept/log"
  rm -rf "$scratch"
  echo "$1: $used s, $(sed -n 's/^stat::number_of_executed_units: *//p' "$kept/log") inputs, $outcome"
  return "$status"
}

run_fuzz() {
  local target seconds=600 failed=() fuzz_build=$root/build-fuzz seeds=$root/tests/fuzz/seeds

  if [[ ${1:-} =~ ^[1-9][0-9]*$ ]]; then
    seconds=$1
    shift
  fi
  [[ $# -gt 0 ]] || set -- "$seeds"/*
  for target; do
    [[ -d $seeds/${target##*/} ]] ||
      die "there is no fuzz target '$target'; there are: $(cd "$seeds" && echo *)"
  done

  build_fuzzer
  for target in "${@##*/}"; do
    fuzz_target "$target" "$seconds" || failed+=("$target")
  done
  [[ ${#failed[@]} -eq 0 ]] || die "these targets found a fault: ${failed[*]}"
}
