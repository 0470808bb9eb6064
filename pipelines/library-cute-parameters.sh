# shellcheck shell=bash
# Reads the parameter files of CUTE and CUTE_box, for the script `cute`.

readonly KEYS_OF_ALL='data_filename|input_format|output_filename|use_pm'
readonly KEYS_OF_SURVEYS='random_filename|corr_type|omega_M|omega_L|w|log_bin|dim[123]_max|dim[123]_nbin|dim3_min|radial_aperture|n_pix_sph'
readonly KEYS_OF_2015='num_lines|n_logint|corr_estimator|np_rand_fact|mask_filename|z_dist_filename'
readonly KEYS_OF_2016='data_filename_2|random_filename_2|RR_filename|dim1_min_logbin'
readonly KEYS_OF_BOXES='box_size|use_tree|max_tree_order|max_tree_nparts|n_grid_side'

parameter_file=
declare -A parameters=()
declare -A line_numbers=()

print_as_utf8() {
  case $(od -An -tx1 -N2 -- "$1") in
    ' ff fe' | ' fe ff') iconv -f UTF-16 -t UTF-8 -- "$1" ;;
    *) cat -- "$1" ;;
  esac | LC_ALL=C sed -e $'1s/^\xef\xbb\xbf//' -e 's/\r$//' | tr '\r' '\n'
}

# CUTE takes the first word after a key. A file's name may have spaces here,
# unless only its first word names a file.
store_parameter() {
  local key=$1 text=${2%%[[:blank:]]#*} word
  text=${text%"${text##*[![:blank:]]}"}
  word=${text%%[[:blank:]]*}
  if [[ $key == *_filename* && $word == file_none ]]; then
    # CUTE's own name for no file.
    unset 'parameters[$key]'
  elif [[ $key == output_filename || ($key == *_filename* && (-e $text || ! -e $word)) ]]; then
    parameters[$key]=$text
  else
    parameters[$key]=$word
  fi
}

read_parameters() {
  local LC_ALL=C text key number=0
  parameter_file=$1
  [[ -f $1 && -r $1 ]] || die "cannot read the parameter file $1"

  while IFS= read -r text || [[ -n $text ]]; do
    number=$((number + 1))
    [[ ! $text =~ ^[[:blank:]]*(#|$) ]] || continue
    [[ $text =~ ^[[:blank:]]*([^[:blank:]=]+)[[:blank:]]*=[[:blank:]]*([^[:blank:]].*)$ ]] ||
      die "$1, line $number: '${text:0:80}' is not such as 'key= value'"
    key=${BASH_REMATCH[1]}
    text=${BASH_REMATCH[2]}
    if [[ $key =~ ^($KEYS_OF_ALL|$KEYS_OF_SURVEYS|$KEYS_OF_2015|$KEYS_OF_2016|$KEYS_OF_BOXES)$ ]]; then
      store_parameter "$key" "$text"
      line_numbers[$key]=$number
    else
      say "warning: $1, line $number: the key $key is unknown, and has no effect"
    fi
  done < <(print_as_utf8 "$1")
}

# has PATTERN: whether the file sets a key that matches.
has() {
  local key
  for key in "${!parameters[@]}"; do
    [[ ! $key =~ ^($1)$ ]] || return 0
  done
  return 1
}

# need KEY PATTERN DESCRIPTION [DEFAULT]: checks parameters[KEY].
need() {
  if ! has "$1"; then
    (($# > 3)) || die "$parameter_file lacks the key $1, which must be $3"
    parameters[$1]=$4
  elif [[ ! ${parameters[$1]} =~ ^($2)$ ]]; then
    die "$parameter_file, line ${line_numbers[$1]:-0}: $1 is '${parameters[$1]}', but it must be $3"
  fi
}

need_file() {
  need "$1" '.+' "a file's name"
}

need_number() {
  need "$1" "[-+]?$UNSIGNED_NUMBER" "a number" "${@:2}"
}

need_switch() {
  need "$1" '0|1' "0 or 1" 0
}

# CUTE reads 64. as 64.
need_count() {
  need "$1" '0*[1-9][0-9]{0,14}(\.0*)?' "a whole number from 1 on" "${@:2}"
  parameters[$1]=$((10#${parameters[$1]%%.*}))
}
