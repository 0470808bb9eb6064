# shellcheck shell=bash
# What the scripts that make a map from two images share. Such a script defines
# `usage` and `take_image_option`, and calls read_image_arguments.

# shellcheck source=pipelines/library.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/library.sh"

first_settings=()
second_settings=()
# For corrmap.
settings=()
raw_format=
raw_shape=
output=
picture=
picture_size=2048

image_usage() {
  cat <<END
  -o, --output FILE     the map, of a type that its extension tells
                        (default $job.npy)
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

check_sizes() {
  check_value "$1" "$2" '[1-9][0-9]*x[1-9][0-9]*' "5x5 (rows x columns)"
}

take_option() {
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
    *) take_image_option "$1" "$2" ;;
  esac
}

read_image_arguments() {
  read_arguments "$@"
  ((${#inputs[@]} == 2)) ||
    die_of_usage "it takes 2 files, and was given ${#inputs[@]}"
  [[ ${raw_format:+set} == "${raw_shape:+set}" ]] ||
    die_of_usage "raw files need both --format and --shape"
  output=${output:-$job.npy}
  [[ -n $(extension_of "$output") ]] ||
    die_of_usage "the output $output needs an extension that tells its type, such as .npy"
  [[ $(extension_of "$output") != png ]] ||
    die_of_usage "-o names the map, such as $job.npy; --picture names the PNG"
  picture=${picture:-${output%.*}.png}
}

has_gdal() {
  has_element gdalsrc
}

is_tiff() {
  [[ $(extension_of "$1") == @(tif|tiff) ]]
}

needs_gdal() {
  ! is_tiff "$1" && [[ $(extension_of "$1") != \
    @(npy|h5|hdf5|hdf|he5|fits|fit|fts|fz|mrc|mrcs|map|ccp4|rec|st|ali|btf|pgm|raw|bin|dat) ]]
}

# Whether gdalsink writes the file, which then keeps map coordinates.
keeps_map() {
  needs_gdal "$1" || { is_tiff "$1" && has_gdal; }
}

# A sidecar says what the bytes are, and only GDAL reads one.
has_sidecar() {
  [[ $(extension_of "$1") == @(raw|bin|dat) && (-f $1.hdr || -f ${1%.*}.hdr || -f $1.xml) ]]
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

# add_map FILE: ends a branch in a file of numbers.
add_map() {
  if keeps_map "$1"; then
    has_gdal || die "$1 is of no type that arraysink writes, and the GDAL plugin is" \
      "not built or not installed; end the name with .npy, .h5, .fits, .mrc or .tif"
    hints+=("A map's name may end in .npy, .h5, .fits, .mrc, .tif, .img or .vrt.")
    # Its sidecars depend on what lies beside the target, so it stages by itself.
    claim_output "$1"
    line+=(! queue ! gdalsink "$(target location "$1")")
  else
    line+=(! queue ! arraysink)
    add_staged_location "$1"
  fi
}

# add_picture FILE SETTING...: ends a branch in a PNG, with arraytovideo's
# settings. With no queue and no buffering, the picture is written, or has failed,
# before any sink sees the end of the stream.
add_picture() {
  line+=(! arraytovideo "${@:2}" "max-size=$picture_size" ! pngenc)
  add_staged_filesink "$1"
}
