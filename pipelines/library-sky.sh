# shellcheck shell=bash disable=SC2034
# What the scripts that image the radio sky share.

# shellcheck source=pipelines/library.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/library.sh"

readonly TILE_METRES=4.4
readonly LEAST_SIZE=64 MOST_SIZE=2048 SIZE_WITHOUT_BEAM=512

computation="the current step computed"
output=$job.fits
picture=
size=
pixel=
diameter=
metafits=
phase_centre=
reader_settings=()
grid_settings=()
beam_settings=()
reader=()

check_positive() {
  check_value "$1" "$2" "$UNSIGNED_NUMBER" "$3"
  [[ ${2%%[eE]*} == *[1-9]* ]] || die_of_usage "$1 is '$2', but it must be over 0"
}

# take_property ARRAY OPTION NAME=VALUE EXAMPLE
take_property() {
  local -n words=$1
  check_value "$2" "$3" '[a-z-]+=.+' "$4"
  words+=("$(setting "${3%%=*}" "${3#*=}")")
}

take_sky_option() {
  case $1 in
    -o | --output) output=$2 ;;
    --picture) picture=$2 ;;
    --size)
      check_value "$1" "$2" '[1-9][0-9]{0,4}' "1024, a number of pixels"
      size=$2
      ;;
    --pixel-arcsec)
      check_positive "$1" "$2" "68.5, a number"
      pixel=$2
      ;;
    --weighting)
      check_value "$1" "$2" 'natural|uniform|briggs' "natural, uniform or briggs"
      grid_settings+=("weighting=$2")
      ;;
    --robustness)
      check_value "$1" "$2" '-?[0-9](\.[0-9]*)?' "0.5, a number from about -2 to 2"
      grid_settings+=("robustness=$2")
      ;;
    --uv-min | --uv-max)
      check_value "$1" "$2" "$UNSIGNED_NUMBER" "30, in wavelengths"
      grid_settings+=("${1#--}=$2")
      ;;
    --beam)
      check_value "$1" "$2" 'none|mwa|gaussian|airy' "none, mwa, gaussian or airy"
      beam_settings+=("beam=$2")
      ;;
    --diameter-m)
      check_positive "$1" "$2" "25, in metres"
      diameter=$2
      ;;
    --metafits) metafits=$2 ;;
    --phase-centre) phase_centre=$2 ;;
    --read) take_property reader_settings "$1" "$2" select-channels=0:8 ;;
    *) return 1 ;;
  esac
}

check_sky_options() {
  [[ $(extension_of "$output") == @(fits|fit|fts) ]] ||
    die_of_usage "-o is '$output', but it names a FITS file, such as $job.fits; --picture names the PNG"
  [[ -z $diameter || ${beam_settings[*]} != *=@(gaussian|airy) ]] ||
    beam_settings+=("diameter-m=$diameter")
}

read_visibilities() {
  reader=(vissrc "$(setting location "${inputs[0]}")" "${reader_settings[@]}")
  if [[ -n $metafits ]]; then
    inputs+=("$metafits")
    reader+=("$(setting metafits "$metafits")")
  fi
}

# field_of TEXT NAME: the first number of that name in caps or a tag.
field_of() {
  [[ ! $1 =~ .*[\ \"]$2=\(double\)(\<\ )?($UNSIGNED_NUMBER) ]] || printf '%s' "${BASH_REMATCH[2]}"
}

# describe WORD...: the caps and tags of a launch line up to its first buffer,
# and its errors.
describe() {
  LC_ALL=C gst-launch-1.0 --verbose --tags --no-fault "$@" ! fakesink num-buffers=1 2>&1 |
    tr -d '\134' || true
}

# A stream that was empty has no error, but a warning says why.
repeat_error() {
  grep -m 1 -E '^ERROR: from|erroneous pipeline' <<<"$1" >&2 || grep '^WARNING: from' <<<"$1" >&2 || true
}

# choose_size_and_pixel WORD...: grids the first time of a launch line on a tiny
# grid, whose caps and tag tell the rest. Whether that has any data does not matter.
choose_size_and_pixel() {
  local stream frequency
  [[ -z $size || -z $pixel ]] || return 0
  stream=$(describe "$@" ! gridder "${grid_settings[@]}" "pixel-arcsec=${pixel:-0}" size=8 \
    w-correction=none combine-channels=true arrays-per-image=1)

  pixel=${pixel:-$(field_of "$stream" pixel-arcsec)}
  frequency=$(field_of "$stream" frequency-hz)
  if [[ $stream != *pixel-arcsec=* ]]; then
    repeat_error "$stream"
    [[ $stream != *'not phased'* ]] || say "give --phase-centre RA,DEC or --phase-centre zenith"
    die "cannot image ${inputs[0]}"
  fi
  [[ $stream != *'telescope-name=(string)MWA'* ]] || diameter=${diameter:-$TILE_METRES}
  diameter=${diameter:-$(field_of "$stream" antenna-diameters-m)}

  # The beam is a wavelength over the diameter wide.
  size=${size:-$(LC_ALL=C awk -v hz="$frequency" -v metres="${diameter:-0}" -v arcsec="$pixel" "BEGIN {
    size = metres > 0 ? 32 * int(299792458 / hz / metres * 206265 / arcsec / 32 + 1) : $SIZE_WITHOUT_BEAM
    print (size < $LEAST_SIZE ? $LEAST_SIZE : size > $MOST_SIZE ? $MOST_SIZE : size)
  }")}
}

# add_picture IMAGE PICTURE: starts a line that draws the first plane of a FITS
# image. FITS has south first, and a picture has north.
add_picture() {
  line=(arraysrc "$(setting location "$1")" 'region=0,0')
  line+=(! arraytovideo clip-percent=0.02 ! videoflip video-direction=vert ! pngenc)
  line+=(! filesink "$(setting location "$2")")
}
