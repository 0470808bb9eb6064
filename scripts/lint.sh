# shellcheck shell=bash disable=SC2154
# ./run lint. Its variables are ./run's.

# The project's files that match the patterns, each ended by a NUL.
list_files() {
  local file
  git ls-files -z --cached --others --exclude-standard -- "$@" |
    while IFS= read -rd '' file; do
      [[ ! -f $file ]] || printf '%s\0' "$file"
    done
}

check_format() {
  list_files '*.c' '*.h' '*.cpp' '*.cu' '*.cuh' |
    xargs -0 "$venv/bin/clang-format" --dry-run --Werror
}

# A file that this build leaves out has no flags to be checked with.
check_c() {
  local file headers=$build/lint-headers

  # Debian can hold only one version of Clang's omp.h, so borrow GCC's. Clang
  # does not know its malloc attribute with arguments.
  mkdir -p "$headers"
  ln -sf "$(gcc -print-file-name=include/omp.h)" "$headers"
  list_files '*.c' '*.cpp' |
    while IFS= read -rd '' file; do
      if grep -qF "/$file\"" "$build/compile_commands.json"; then
        printf '%s\0' "$file"
      else
        say "clang-tidy leaves out $file, which this build does not compile"
      fi
    done |
    xargs -0 -n 1 -P "$(nproc)" "$clang_tidy" --quiet -p "$build" \
      --extra-arg="-isystem$headers" --extra-arg='-D__malloc__(...)=__malloc__' 2>&1 |
    sed '/^[0-9]* warnings\? generated\.$/d'
}

check_shell() {
  list_files run .ci/run '*.sh' 'pipelines/*' | xargs -0 shellcheck --external-sources
}

check_python() {
  "$venv/bin/ruff" check --quiet . && "$venv/bin/ruff" format --check --quiet .
}

check_python_types() {
  list_files '*.py' ':!tests/' | xargs -0 --no-run-if-empty "$venv/bin/python" -m mypy
}

run_lint() {
  local check failed=()
  prepare_everything "${lint_packages[@]}"
  install_python_packages lint
  # This brings compile_commands.json up to date.
  ninja -C "$build" build.ninja >/dev/null

  cd "$root" || return
  for check in format shell python python_types c; do
    say "checking $check"
    "check_$check" || failed+=("$check")
  done
  [[ ${#failed[@]} -eq 0 ]] || die "these checks failed: ${failed[*]}"
  say "all checks passed"
}
