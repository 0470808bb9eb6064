# shellcheck shell=bash
# What the scripts in this folder share. A script defines `usage` and
# `take_option`, calls read_arguments, adds words to `line`, and calls launch.

program=${0##*/}
checkout=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")

# Shorter runs finish without a word.
readonly QUIET_SECONDS=2

line=()
inputs=()
first_settings=()
second_settings=()
# For corrmap.
settings=()
raw_format=
raw_shape=
output=
picture=
picture_size=2048
is_printing=false

# What may help, should the run fail.
hints=()
outputs=()
# For each output that is staged: where it goes, and where it waits.
targets=()
staged=()
child=

say() {
  printf '%s: %s\n' "$program" "$*" >&2
}

die() {
  say "$@"
  exit 1
}

die_of_usage() {
  say "$@"
  say "try '$program --help'"
  exit 2
}

common_usage() {
  cat <<END
  -o, --output FILE     the map, of a type that its extension tells
                        (default $program.npy)
  --picture FILE        the PNG picture (default: the map's name, with .png)
  --picture-size N      the most pixels on a side of a picture (default $picture_size)
  --format FORMAT       with --shape: the files are raw, such as cf32 or u16
  --shape ROWSxCOLUMNS  the size of raw files
  --read NAME=VALUE     a property for both files' readers, such as dataset=/slc;
                        may be repeated
  --read-first NAME=VALUE, --read-second NAME=VALUE
                        the same for one file's reader
  --no-data VALUE       the input value to leave out, such as 0 or nan
  --min-valid N         the fewest valid pixels that a window may have
  --print               print the launch line, and do not run it
  -h, --help            print this text

Files may be .npy, HDF5, FITS, MRC, TIFF, PGM, PNG, JPEG or raw, and with the GDAL
plugin any raster that GDAL reads. Old outputs stay whole unless the run succeeds.
END
}

# check_value OPTION VALUE PATTERN EXAMPLE
check_value() {
  [[ $2 =~ ^($3)$ ]] || die_of_usage "$1 is '$2', but it must be such as $4"
}

check_sizes() {
  check_value "$1" "$2" '[1-9][0-9]*x[1-9][0-9]*' "5x5 (rows x columns)"
}

take_common_option() {
  case $1 in
    -o | --output) output=$2 ;;
    --picture) picture=$2 ;;
    --picture-size)
      check_value "$1" "$2" '[1-9][0-9]{0,4}' 2048
      (($2 <= 16384)) || die_of_usage "$1 is $2, and the most is 16384"
      picture_size=$2
      ;;
    --format) raw_format=$2 ;;
    --shape) raw_shape=$2 ;;
    --read | --read-first | --read-second)
      check_value "$1" "$2" '[a-z-]+=.+' dataset=/slc
      [[ $1 == --read-second ]] || first_settings+=("$(setting "${2%%=*}" "${2#*=}")")
      [[ $1 == --read-first ]] || second_settings+=("$(setting "${2%%=*}" "${2#*=}")")
      ;;
    --no-data) settings+=("$(setting no-data "$2")") ;;
    --min-valid)
      check_value "$1" "$2" '[1-9][0-9]{0,6}' 9
      settings+=("min-valid=$2")
      ;;
    *) take_option "$1" "$2" || die_of_usage "$1 is not an option" ;;
  esac
}

# read_arguments N_FILES ARGUMENT...
read_arguments() {
  local n_files=$1 option value
  shift
  while (($# > 0)); do
    case $1 in
      -h | --help) usage && exit ;;
      --print) is_printing=true ;;
      --)
        inputs+=("${@:2}")
        break
        ;;
      -?*)
        option=${1%%=*}
        if [[ $1 == *=* ]]; then value=${1#*=}; else value=${2:-}; fi
        [[ -n $value ]] || die_of_usage "$option is not an option, or lacks its value"
        [[ $1 == *=* ]] || shift
        take_common_option "$option" "$value"
        ;;
      *) inputs+=("$1") ;;
    esac
    shift
  done

  ((${#inputs[@]} == n_files)) ||
    die_of_usage "it takes $n_files files, and was given ${#inputs[@]}"
  [[ ${raw_format:+set} == "${raw_shape:+set}" ]] ||
    die_of_usage "raw files need both --format and --shape"
  output=${output:-$program.npy}
  [[ -n $(extension_of "$output") ]] ||
    die_of_usage "the output $output needs an extension that tells its type, such as .npy"
  [[ $(extension_of "$output") != png ]] ||
    die_of_usage "-o names the map, such as $program.npy; --picture names the PNG"
  picture=${picture:-${output%.*}.png}

  find_plugin
}

# A plugin that is already on the path, as under ./run env, comes first.
find_plugin() {
  local build folder folders
  IFS=: read -ra folders <<<"${GST_PLUGIN_PATH_1_0:-${GST_PLUGIN_PATH:-}}"
  for folder in "${folders[@]}"; do
    [[ ! -f $folder/libgstxcorr.so ]] || return 0
  done

  build=$(cd "$checkout" && realpath -m -- "${XCORR_BUILD_DIR:-build}")
  if [[ -f $build/elements/libgstxcorr.so ]]; then
    export GST_PLUGIN_PATH_1_0=$build/elements${folders[*]:+:${GST_PLUGIN_PATH_1_0:-$GST_PLUGIN_PATH}}
    export GST_REGISTRY_1_0=$build/registry.bin
  elif ! $is_printing && ! has_element arraysrc; then
    die "the plugin is not built in $build; $checkout/run build does that"
  fi
}

has_element() {
  # Unless told otherwise, this asks for GStreamer's own version of the element.
  gst-inspect-1.0 --exists --atleast-version=0.0 "$1" 2>/dev/null
}

has_gdal() {
  has_element gdalsrc
}

extension_of() {
  local name=${1##*/}
  name=${name,,}
  [[ $name != *.* ]] || printf '%s' "${name##*.}"
}

is_tiff() {
  [[ $(extension_of "$1") == @(tif|tiff) ]]
}

needs_gdal() {
  ! is_tiff "$1" && [[ $(extension_of "$1") != \
    @(npy|h5|hdf5|hdf|he5|fits|fit|fts|fz|mrc|mrcs|map|btf|pgm|raw|bin|dat) ]]
}

# Whether gdalsink writes the file, which then keeps map coordinates.
keeps_map() {
  needs_gdal "$1" || { is_tiff "$1" && has_gdal; }
}

# A sidecar says what the bytes are, and only GDAL reads one.
has_sidecar() {
  [[ $(extension_of "$1") == @(raw|bin|dat) && (-f $1.hdr || -f ${1%.*}.hdr || -f $1.xml) ]]
}

# setting NAME VALUE: one word of a launch line, quoted for GStreamer's parser.
setting() {
  local value=${2//\\/\\\\}
  if [[ $2 =~ ^[a-zA-Z0-9_./:+-]+$ ]]; then
    printf '%s=%s' "$1" "$2"
  else
    printf '%s="%s"' "$1" "${value//\"/\\\"}"
  fi
}

add_reader() {
  local location extension
  location=$(setting location "$1")
  extension=$(extension_of "$1")

  if [[ -n $raw_format ]]; then
    line+=(arraysrc "$location" "$(setting format "$raw_format")" "$(setting shape "$raw_shape")")
  elif [[ $extension == png ]]; then
    line+=(filesrc "$location" ! pngdec ! videotoarray)
  elif [[ $extension == @(jpg|jpeg) ]]; then
    # The default method is dozens of levels off in files of high quality.
    line+=(filesrc "$location" ! jpegdec idct-method=islow ! videotoarray)
  elif needs_gdal "$1" || has_sidecar "$1"; then
    [[ -e $1 ]] || $is_printing || die "there is no file $1"
    has_gdal || die "$1 is of no type that arraysrc reads, and the GDAL plugin is not" \
      "built; for a raw file, give --format and --shape"
    hints+=("If $1 is a raw file, give --format and --shape.")
    line+=(gdalsrc "$location")
  elif is_tiff "$1" && has_gdal; then
    # It puts the bands first and keeps the map, and arraysrc does neither.
    line+=(gdalsrc "$location")
  else
    line+=(arraysrc "$location")
  fi
}

# add_input FILE PAD: reads the file into the pad, with integers made floats.
add_input() {
  add_reader "$1"
  if [[ $2 == *.sink ]]; then
    line+=("${first_settings[@]}")
    $is_printing || line+=(! progressreport silent=true update-freq=1 format=percent)
  else
    line+=("${second_settings[@]}")
  fi
  line+=(! arrayconvert format=floating ! "$2")
}

claim_output() {
  local path other
  path=$(realpath -m -- "$1")

  ! is_special "$1" || return 0
  for other in "${inputs[@]}" "${outputs[@]}"; do
    [[ $(realpath -m -- "$other") != "$path" ]] ||
      die_of_usage "the output $1 is also an input or another output; name another file"
  done
  outputs+=("$1")
}

is_special() {
  [[ -e $1 && ! -f $1 && ! -d $1 ]]
}

# Adds the location of an output. A run writes into a folder beside it, so that
# no file is replaced until all of them are complete.
add_staged_location() {
  local path folder location=$1
  claim_output "$1"

  if ! $is_printing && ! is_special "$1"; then
    path=$(realpath -m -- "$1")
    [[ ! -d $path ]] || die "cannot write $1: it is a folder"
    [[ ! -e $path || -w $path ]] || die "cannot write $1: it is read-only"
    folder=$(mktemp -d -- "${path%/*}/$program.XXXXXX.partial" 2>/dev/null) ||
      die "cannot write $1: its folder is missing or read-only"
    location=$folder/${1##*/}
    targets+=("$path")
    staged+=("$location")
  fi
  line+=("$(setting location "$location")")
}

# add_map FILE: ends a branch in a file of numbers.
add_map() {
  if keeps_map "$1"; then
    has_gdal || die "$1 is of no type that arraysink writes, and the GDAL plugin is" \
      "not built; end the name with .npy, .h5, .fits, .mrc or .tif"
    hints+=("A map's name may end in .npy, .h5, .fits, .mrc, .tif, .img or .vrt.")
    # Its sidecars depend on what lies beside the target, so it stages by itself.
    claim_output "$1"
    line+=(! gdalsink "$(setting location "$1")")
  else
    line+=(! arraysink)
    add_staged_location "$1"
  fi
}

# add_picture FILE SETTING...: ends a branch in a PNG, with arraytovideo's
# settings. With no queue and no buffering, the picture is written, or has failed,
# before any sink sees the end of the stream.
add_picture() {
  line+=(! arraytovideo "${@:2}" "max-size=$picture_size" ! pngenc)
  line+=(! filesink async=false sync=false buffer-mode=unbuffered)
  add_staged_location "$1"
}

print_line() {
  local word text=gst-launch-1.0 quote="'\\''"
  for word in "${line[@]}"; do
    if [[ $word =~ ^([a-zA-Z0-9_./:=+-]+|!)$ ]]; then
      text+=" $word"
    else
      text+=" '${word//\'/"$quote"}'"
    fi
  done
  printf '%s\n' "$text"
}

# Reads the messages that gst-launch-1.0 prints.
show_progress() {
  local message done_percent last=0
  local of_input='\(element\): progress, percent=\(int\)([0-9]+)'
  local of_step='\(element\): xcorr-progress, fraction=\(double\)0[.,]([0-9]{1,2})[0-9]*;'

  # Without its reader, a run that is stopping would die before it has tidied up.
  trap '' HUP INT
  SECONDS=0
  while IFS= read -r message; do
    [[ $message != WARNING:* ]] || say "warning: ${message#WARNING: from element *: }"
    ((SECONDS >= QUIET_SECONDS && SECONDS > last)) || continue
    if [[ $message =~ $of_input ]]; then
      say "${BASH_REMATCH[1]}% of the input read"
    elif [[ $message =~ $of_step ]]; then
      done_percent=${BASH_REMATCH[1]}0
      say "$((10#${done_percent:0:2}))% of the current strip computed"
    else
      continue
    fi
    last=$SECONDS
  done
}

# After Ctrl-C the run stops by itself, and a second signal would cut its own
# tidying short. So each signal gets two seconds.
stop_child() {
  local signal tenth
  for signal in 0 INT KILL; do
    kill -s "$signal" "$child" 2>/dev/null || return 0
    for ((tenth = 0; tenth < 20; tenth++)); do
      kill -s 0 "$child" 2>/dev/null || return 0
      sleep 0.1
    done
  done
}

clean_up() {
  trap '' HUP INT TERM
  [[ -z $child ]] || stop_child
  rm -rf -- "${staged[@]%/*}"
}

trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

launch() {
  local i status=0
  if $is_printing; then
    print_line
    return
  fi

  # In the background, because bash runs no trap while it waits for a command.
  gst-launch-1.0 --messages --no-position --no-fault "${line[@]}" > >(show_progress) &
  child=$!
  wait "$child" || status=$?
  child=
  ((status == 0)) || die "the run failed${hints[*]/#/$'\n'}"
  for i in "${!staged[@]}"; do
    [[ -s ${staged[i]} ]] || die "the run gave nothing for ${targets[i]}"
  done

  # From here on an interruption would leave new files among old ones.
  trap '' HUP INT TERM
  for i in "${!staged[@]}"; do
    chmod --reference="${targets[i]}" -- "${staged[i]}" 2>/dev/null || true
    mv -f -- "${staged[i]}" "${targets[i]}"
  done
  ((${#outputs[@]} == 0)) || printf 'wrote %s\n' "${outputs[@]}"
}
