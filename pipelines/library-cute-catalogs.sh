# shellcheck shell=bash disable=SC2016,SC2154
# The catalogues that a parameter file names, for the script `cute`, whose
# variables these are. Each goes by its key, such as data_filename.

readonly DEGREES_PER_RADIAN=57.295779513082323
# By input_format.
readonly SKY_COLUMNS=(
  "redshift=col1,dec=asin(col2)*$DEGREES_PER_RADIAN,ra=col3*$DEGREES_PER_RADIAN"
  "redshift=col1,dec=col2,ra=col3"
  "ra=col1,dec=col2,redshift=col3"
  "redshift=col1,ra=col2,dec=col3"
)

declare -A formats=()
# 0 for all rows.
declare -A row_limits=()

describe_catalogs() {
  local key limit=0
  if [[ ${parameters[num_lines]:-all} != @(all|-1) ]]; then
    need_count num_lines
    limit=${parameters[num_lines]}
  fi
  for key in {data,random}_filename{,_2}; do
    formats[$key]=${parameters[input_format]}
    row_limits[$key]=$limit
  done
}

# scan_rows KEY ACTIONS: runs awk's actions on the rows, which n_rows counts.
scan_rows() {
  local file=${parameters[$1]}
  [[ -f $file && -r $file ]] || die "cannot read $file, which $1 names"
  LC_ALL=C awk -v "limit=${row_limits[$1]}" '
    { sub(/\r$/, ""); if (NR == 1) sub(/^\357\273\277/, "") }
    $1 !~ /^[-+.0-9]/ { next }
    limit > 0 && n_rows == limit { exit }
    { n_rows++ }
    '"$2" <"$file"
}

# add_catalog KEY COLUMNS
add_catalog() {
  line+=(catalogsrc "$(setting location "${parameters[$1]}")" "$(setting columns "$2")")
  ((${row_limits[$1]} == 0)) || line+=("max-rows=${row_limits[$1]}")
}

# add_sky_catalog KEY PAD [SETTING...]
add_sky_catalog() {
  local columns=${SKY_COLUMNS[${formats[$1]}]} n_columns
  if [[ ${parameters[$1]} == none && $1 == random* ]]; then
    add_made_randoms "$1"
  else
    n_columns=$(scan_rows "$1" '{ print NF; exit }')
    [[ $weights == no ]] || ((${n_columns:-0} < 4)) || columns+=,w=col4
    add_catalog "$1" "$columns"
  fi
  line+=("${@:3}" ! "t.$2")
}

add_made_randoms() {
  local n_data own_seed=$seed
  need_file mask_filename
  need_count np_rand_fact 1
  [[ $1 == random_filename ]] || own_seed=$((seed + 1))
  n_data=$(scan_rows "${1/random/data}" 'END { print n_rows + 0 }')
  ((n_data > 0)) || die "${parameters[${1/random/data}]} has no rows of numbers"
  line+=(randomcatalogsrc "$(setting mask "${parameters[mask_filename]}")"
    "count=$((n_data * parameters[np_rand_fact]))" "seed=$own_seed")
  if ! is_type angular; then
    need_file z_dist_filename
    line+=("$(setting nz "${parameters[z_dist_filename]}")")
  fi
}
