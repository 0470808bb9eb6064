# shellcheck shell=bash disable=SC2034
# What the scripts in this folder share. A script defines `usage` and
# `take_option`, calls read_arguments, adds words to `line`, and calls launch.

# The scripts read numbers, patterns and GStreamer's messages as the C locale has
# them. Their programs keep only the user's character set, to print names in.
charset=${LC_ALL:-${LC_CTYPE:-${LANG:-C}}}
LC_ALL=C
export -n LC_ALL
unset LANGUAGE LC_COLLATE LC_MESSAGES LC_NUMERIC LC_TIME
export LANG=C LC_CTYPE=$charset

program=${0##*/}
# Names the default outputs, which are the same once the script is xcorr-NAME.
job=${program#xcorr-}
# The checkout, or gst-xcorr in the folder of an installation's libraries.
home=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")

# Shorter runs finish without a word.
readonly QUIET_SECONDS=2
readonly FOLLOWER_SECONDS=5
readonly UNSIGNED_NUMBER='([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?'

line=()
inputs=()
is_printing=false

# What may help, should the run fail.
hints=()
outputs=()
# For each output that is staged: where it goes, and where it waits.
targets=()
staged=()
location=
child=
# A folder for files that only the run needs, if a script makes one.
scratch=
# What the progress of a long computation is a share of.
computation="the current strip computed"
# If set, only the element of this name is heard on that.
reporter=
# Under mpirun, from join_ranks: the setting for the element that splits the work,
# and whether this process leaves the talking and writing to rank 0.
sharding=()
is_follower=false
rank=0
# From take_checkpoint_option: the file, and the settings for its element.
checkpoint=
checkpointing=()
# For each folder in which outputs wait: their own folder, as the user wrote it.
declare -A shown_folders=()
# What a follower's run has printed on its standard error.
complaints=

say() {
  $is_follower || printf '%s: %s\n' "$program" "$*" >&2
}

# Most failures strike every rank. Rank 0 then reports it, and the launcher ends
# the others before they speak.
await_turn_to_fail() {
  $is_follower || return 0
  # In the background, or bash would report its end.
  sleep "$FOLLOWER_SECONDS" &
  wait $!
  is_follower=false
  program+=" on rank $rank"
  [[ -z $complaints ]] || cat -- "$complaints" >&2
}

die() {
  await_turn_to_fail
  say "$@"
  exit 1
}

die_of_usage() {
  local name=$program
  await_turn_to_fail
  say "$@"
  say "try '$name --help'"
  exit 2
}

# For a script that shares its work when a launcher has started several of it. It
# reads the variables that the plugin does, in plugin/ranks/ranks.c.
join_ranks() {
  local size pair
  for pair in OMPI_COMM_WORLD_SIZE:OMPI_COMM_WORLD_RANK PMI_SIZE:PMI_RANK \
    SLURM_STEP_NUM_TASKS:SLURM_PROCID PMIX_RANK:PMIX_RANK; do
    size=${pair%:*} rank=${pair#*:}
    [[ -z ${!size:-} ]] || break
  done
  rank=${!rank:-0}
  [[ -n ${!size:-} && ($size == PMIX_RANK || ${!size} != 1) ]] || return 0

  sharding=(shard=auto)
  [[ $rank != 0 ]] || return 0
  is_follower=true
  exec >/dev/null
}

# For a script that cannot.
refuse_ranks() {
  join_ranks
  ((${#sharding[@]} == 0)) || die "it cannot share its work between ranks; run it without mpirun or srun"
}

# check_value OPTION VALUE PATTERN EXAMPLE
check_value() {
  [[ $2 =~ ^($3)$ ]] || die_of_usage "$1 is '$2', but it must be such as $4"
}

check_count() {
  check_value "$1" "$2" '[1-9][0-9]{0,14}' "20, a whole number from 1 on"
}

check_number() {
  check_value "$1" "$2" "[-+]?$UNSIGNED_NUMBER" "0.3, a number"
}

# Options go to take_option, which fails for one that it does not know, and the
# other arguments into `inputs`.
read_arguments() {
  local option value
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
        take_option "$option" "$value" || die_of_usage "$option is not an option"
        ;;
      *) inputs+=("$1") ;;
    esac
    shift
  done

  [[ -n $checkpoint || ${#checkpointing[@]} == 0 ]] || die_of_usage "--checkpoint-interval-s needs --checkpoint"
  find_plugin
}

# take_checkpoint_option OPTION VALUE
take_checkpoint_option() {
  if [[ $1 == --checkpoint ]]; then
    checkpoint=$2
    checkpointing+=("$(setting checkpoint "$2")")
  else
    check_value "$1" "$2" "$UNSIGNED_NUMBER" "300, a number of seconds"
    checkpointing+=("checkpoint-interval-s=$2")
  fi
}

# A plugin that is already on the path, as under ./run env, comes first.
find_plugin() {
  local absence build='' folder folders
  IFS=: read -ra folders <<<"${GST_PLUGIN_PATH_1_0:-${GST_PLUGIN_PATH:-}}"
  for folder in "${folders[@]}"; do
    [[ ! -f $folder/libgstxcorr.so ]] || return 0
  done

  if [[ -f $home/run ]]; then
    build=$(cd "$home" && realpath -m -- "${XCORR_BUILD_DIR:-build}")
    folder=$build/elements
    absence="the plugin is not built in $build; $home/run build does that"
  else
    folder=${home%/*}/gstreamer-1.0
    absence="the plugin is missing from $folder; install gst-xcorr again"
  fi

  # To name GStreamer's own folder could make it scan all its plugins again.
  if [[ -f $folder/libgstxcorr.so && ! -f $folder/libgstcoreelements.so ]]; then
    export GST_PLUGIN_PATH_1_0=$folder${folders[*]:+:${GST_PLUGIN_PATH_1_0:-$GST_PLUGIN_PATH}}
    [[ -z $build ]] || export GST_REGISTRY_1_0=$build/registry.bin
  elif ! $is_printing && ! has_element arraysrc; then
    die "$absence"
  fi
}

has_element() {
  # Unless told otherwise, this asks for GStreamer's own version of the element.
  gst-inspect-1.0 --exists --atleast-version=0.0 "$1" 2>/dev/null
}

extension_of() {
  local name=${1##*/}
  name=${name,,}
  [[ $name != *.* ]] || printf '%s' "${name##*.}"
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

# target NAME FILE: the same for a file that our elements write, and where they
# would replace {rank}.
target() {
  local mark='{rank}'
  setting "$1" "${2//"$mark"/"{$mark}"}"
}

# add_element NAME PROPERTY=VALUE...: GStreamer refuses a property that is set
# twice, so only the last of each is added.
add_element() {
  local word
  local -A latest=()
  for word in "${@:2}"; do latest[${word%%=*}]=$word; done
  line+=("$1")
  for word in "${@:2}"; do
    [[ ${latest[${word%%=*}]} == "$word" ]] || continue
    line+=("$word")
    latest[${word%%=*}]=
  done
}

claim_output() {
  local path other
  path=$(realpath -m -- "$1")

  ! is_special "$1" || return 0
  for other in "${inputs[@]}" "${outputs[@]}" ${checkpoint:+"$checkpoint"}; do
    [[ $(realpath -m -- "$other") != "$path" ]] ||
      die_of_usage "the output $1 is also an input or another output; name another file"
  done
  outputs+=("$1")
}

is_special() {
  [[ -e $1 && ! -f $1 && ! -d $1 ]]
}

# The processes that this one can see, as plugin/files/leftovers.c names them.
own_realm() {
  local boot space
  if read -r boot </proc/sys/kernel/random/boot_id && space=$(stat -Lc %i /proc/self/ns/pid); then
    printf '%.8s%x' "$boot" "$space"
  else
    printf '%x' "$RANDOM$RANDOM"
  fi 2>/dev/null
}

# It first removes what this user's killed runs have left there.
make_folder_beside() {
  local path realm leftover process
  path=$(realpath -m -- "$1")
  realm=$(own_realm)
  for leftover in "${path%/*}"/*."$realm"-[0-9]*-??????.partial; do
    process=${leftover##*."$realm"-}
    [[ ! -O $leftover || -e /proc/${process%%-*} ]] || rm -rf -- "$leftover" 2>/dev/null || true
  done
  mktemp -d -- "${path%/*}/$program.$realm-$$-XXXXXX.partial" 2>/dev/null ||
    die "cannot write $1: its folder is missing or read-only"
}

# hold OUTPUT FILE: FILE will become OUTPUT when the run has succeeded.
hold() {
  local path
  path=$(realpath -m -- "$1")
  targets+=("$path")
  staged+=("$2")
  # Only the plugin knows all that options, patterns and headers make it read.
  export "XCORR_REPLACES_${#targets[@]}=$path"
  [[ ! -d $path ]] || die "cannot write $1: it is a folder"
  [[ ! -e $path || -w $path ]] || die "cannot write $1: it is read-only"
}

# Sets `location` to where the output $1 is written. A run writes into a folder
# beside it, so that no file is replaced until all of them are complete.
stage() {
  local folder
  if $is_follower; then
    location=/dev/null
    return
  fi
  location=$1
  claim_output "$1"

  if ! $is_printing && ! is_special "$1"; then
    folder=$(make_folder_beside "$1") || exit
    location=$folder/${1##*/}
    shown_folders[$folder/]=${1%"${1##*/}"}
    hold "$1" "$location"
  fi
}

add_staged_location() {
  stage "$1"
  line+=("$(target location "$location")")
}

add_staged_filesink() {
  stage "$1"
  line+=(! filesink async=false sync=false buffer-mode=unbuffered "$(setting location "$location")")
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

time_left() {
  [[ $1 =~ seconds-left=\(double\)([0-9]{1,15})([.,][0-9]*)?[,\;] ]] || return 0
  local seconds=$((BASH_REMATCH[1] + 1))
  printf ', %d:%02d:%02d left' $((seconds / 3600)) $((seconds / 60 % 60)) $((seconds % 60))
}

# A script may define this anew, to act on the lines that gst-launch-1.0 prints.
# It fails for a line that needs no more attention.
hear() {
  :
}

# Passes on the run's errors, with each output called as the user calls it.
show_errors() {
  local message folder
  trap '' HUP INT TERM
  while IFS= read -r message || [[ -n $message ]]; do
    for folder in "${!shown_folders[@]}"; do
      message=${message//"$folder"/"${shown_folders[$folder]}"}
    done
    printf '%s\n' "$message"
  done >&2
}

# Reads the messages that gst-launch-1.0 prints.
show_progress() {
  local message done_percent last=0
  local of_input='\(element\): progress, percent=\(int\)([0-9]+)'
  local of_step=${reporter:+\"$reporter\".*}'\(element\): xcorr-progress, fraction=\(double\)'
  of_step+='(0[.,]([0-9]{1,2})[0-9]*|[0-9.,]+e-[0-9]+)[,;]'

  # Without its reader, a run that is stopping would die before it has tidied up.
  trap '' HUP INT TERM
  SECONDS=0
  while IFS= read -r message; do
    hear "$message" || continue
    [[ $message != WARNING:* ]] || say "warning: ${message#WARNING: from element *: }"
    ((SECONDS >= QUIET_SECONDS && SECONDS > last)) || continue
    if [[ $message =~ $of_input ]]; then
      say "${BASH_REMATCH[1]}% of the input read"
    elif [[ $message =~ $of_step ]]; then
      done_percent=${BASH_REMATCH[2]}00
      say "$((10#${done_percent:0:2}))% of $computation$(time_left "$message")"
    else
      continue
    fi
    last=$SECONDS
  done
}

# After Ctrl-C the run stops by itself, and a second signal would cut its own
# tidying short. So each signal gets two seconds, or 25 if a checkpoint is due.
stop_child() {
  local signal tenth patience=20
  [[ -z $checkpoint ]] || patience=250
  for signal in 0 INT KILL; do
    kill -s "$signal" "$child" 2>/dev/null || return 0
    for ((tenth = 0; tenth < patience; tenth++)); do
      kill -s 0 "$child" 2>/dev/null || return 0
      sleep 0.1
    done
  done
}

interrupt_child() {
  [[ -z $child ]] || kill -s INT "$child" 2>/dev/null || true
}

remove_temporaries() {
  rm -rf -- "${staged[@]%/*}" ${scratch:+"$scratch"} ${complaints:+"$complaints"}
}

clean_up() {
  trap '' HUP INT TERM
  # A launcher kills what has not ended a moment after its signal.
  ((${#sharding[@]} == 0)) || remove_temporaries 2>/dev/null || true
  # Bash would report a child that it had to kill.
  [[ -z $child ]] || stop_child 2>/dev/null
  remove_temporaries
}

trap clean_up EXIT
trap 'interrupt_child; exit 129' HUP
trap 'exit 130' INT
trap 'interrupt_child; exit 143' TERM

# Runs `line`, or prints it.
run_line() {
  local status=0 errors messages listeners=() leash=(setpriv --pdeathsig INT)
  if $is_printing; then
    print_line
    return
  fi

  iconv -f UTF-8 -t UTF-8 <<<"${line[*]}" &>/dev/null || (($? > 1)) ||
    die "a name is not in UTF-8, which GStreamer's launch lines need; rename it, or make a link to it"
  if $is_follower; then
    complaints=${complaints:-$(mktemp)}
    exec {errors}>"$complaints"
  else
    exec {errors}> >(show_errors)
    listeners+=($!)
  fi
  # Should the script be killed, the run stops too.
  "${leash[@]}" true 2>/dev/null || leash=()
  exec {messages}> >(show_progress)
  listeners+=($!)
  # In the background, because bash runs no trap while it waits for a command.
  (
    # SIGTERM would end it without a last save, so it gets a SIGINT from the script.
    [[ -z $checkpoint ]] || trap '' TERM
    exec "${leash[@]}" gst-launch-1.0 --messages --no-position --no-fault "${line[@]}"
  ) 1>&"$messages" 2>&"$errors" &
  child=$!
  exec {messages}>&- {errors}>&-
  wait "$child" || status=$?
  child=
  wait "${listeners[@]}" || true
  ((status == 0)) || die "the run failed${hints[*]/#/$'\n'}"
}

# Gives the staged outputs their names.
publish() {
  local i
  for i in "${!staged[@]}"; do
    [[ -s ${staged[i]} ]] || die "the run gave nothing for ${targets[i]}"
    [[ ! -d ${targets[i]} ]] || die "cannot write ${targets[i]}: it has become a folder"
  done

  # From here on an interruption would leave new files among old ones.
  trap '' HUP INT TERM
  for i in "${!staged[@]}"; do
    chmod --reference="${targets[i]}" -- "${staged[i]}" 2>/dev/null || true
    mv -fT -- "${staged[i]}" "${targets[i]}"
  done
  ((${#outputs[@]} == 0)) || printf 'wrote %s\n' "${outputs[@]}"
}

launch() {
  run_line
  $is_printing || publish
}
