# shellcheck shell=bash
# What the manual's lines take their reader to have: files, a scheduler and the
# other end of a connection. test-launch-lines.c reads this before each block.

# A line may look for the launcher's messages in English.
export LC_ALL=C.UTF-8 LANGUAGE=

launch() {
  command gst-launch-1.0 "$@"
}

# Files

# All its packets fit a socket's default buffer, so a slow receiver loses none.
short_voltages=(skysimsrc telescope=array.toml antennas=2 channels=2 samples=4096)

# Makes the files that the page $1 reads and does not make itself. One process
# makes them all, since each is slow to start on a GPU.
make_inputs() {
  local rank chains=()

  case $1 in
    */docs/cluster.md)
      printf 'SOURCE bright 9.4 40.6\nFREQ 150e6 20 0 0 0\nENDSOURCE\n' >sky.txt
      launch skysimsrc telescope=array.toml samples=4096 ! guppisink location=obs.0000.raw block-samples=512 \
        skysimsrc content=visibility sources=sky.txt phase-centre=zenith frequency-hz=150e6 channels=4 \
        channel-width-hz=1.28e6 antennas=16 array-radius-m=1000 dumps=4 ! uvh5sink location=field.uvh5
      ;;
    */docs/imaging.md)
      ln -s "$XCORR_SOURCE_ROOT/pipelines" .
      ;;
    */docs/network.md | */docs/elements/speadpay.md)
      launch "${short_voltages[@]}" ! guppisink location=obs.0000.raw
      ;;
    */docs/elements/mpireduce.md)
      for rank in 0 1 2 3; do
        chains+=(skysimsrc telescope=array.toml samples=1024 channels=2 "frequency-hz=140${rank}e6"
          ! guppisink "location=band$rank.0000.raw")
      done
      launch "${chains[@]}"
      ;;
    */docs/elements/paircount.md)
      printf 'ra dec z\n150 2 0.50\n151 2 0.51\n' >big.txt
      launch catalogsrc location=big.txt ! tablesink location=big.fits
      ;;
    */docs/elements/peaktracker.md)
      launch arraytestsrc shape=16x16x16 ! application/x-ndarray,pixel-angstrom=3.0 ! arraysink location=map.mrc \
        arraytestsrc shape=48x64 seed=1 ! arraysink location=micrograph.mrc
      ;;
  esac
}

# Ranks

# Takes `-n N COMMAND...`. A sanitizer is for the ranks only.
mpirun() {
  env -u LD_PRELOAD mpirun "$1" "$2" env "LD_PRELOAD=${LD_PRELOAD-}" "${@:3}"
}

export SLURM_CPUS_PER_TASK=1

srun() {
  while [[ $1 == --* ]]; do
    shift
  done
  mpirun -n 2 "$@"
}

# Connections. Whatever address a line names, it gets the loopback interface and
# a port that the system chose. A receiver runs beside the next sender.

receiver=
port=0
trap '[[ -z $receiver ]] || kill "$receiver"' EXIT

# Sets `words` to the arguments, with that address.
readdress() {
  local word
  words=()
  for word; do
    case $word in
      host=* | address=*) words+=("${word%%=*}=127.0.0.1") ;;
      port=*) words+=("port=$port") ;;
      # Or the system may give two receivers one port.
      udpsrc) words+=(udpsrc reuse=false) ;;
      *) words+=("$word") ;;
    esac
  done
}

# Returns when the receiver has told its port, by when it listens there.
start_receiver() {
  local line words

  port=0
  readdress "$@"
  exec {reports}< <(exec gst-launch-1.0 -v "${words[@]}")
  receiver=$!
  while read -r -u "$reports" line; do
    if [[ $line =~ port\ =\ ([1-9][0-9]*)$ ]]; then
      port=${BASH_REMATCH[1]}
      return
    fi
  done
  echo "the receiver ended before it listened" >&2
  return 1
}

# Both ends must succeed.
send() {
  local words

  [[ -n $receiver ]] || start_receiver udpsrc address=127.0.0.1 port=0 ! speaddepay ! fakesink
  readdress "$@"
  launch "${words[@]}"
  cat <&"$reports"
  wait "$receiver"
  receiver=
}

as_hex() {
  basenc --base16 --wrap=0
}

# Another program's stream: speadpay's, with an item renamed in the packets.
send_other_items() {
  local packets

  packets=$(launch -q arraytestsrc content=voltage format=ci8 shape=4x16x256x2 \
    ! application/x-ndarray,plane=volts ! speadpay packet-bytes=8972 ! gdppay ! fdsink | as_hex)
  basenc --base16 --decode >packets.gdp \
    <<<"${packets//$(printf xcorr.start | as_hex)/$(printf sample_time | as_hex)}"
  send filesrc location=packets.gdp ! gdpdepay ! udpsink host=127.0.0.1 port=0 sync=false
}

gst-launch-1.0() {
  case " $* " in
    *" tcpserversrc "* | *" udpsrc "*)
      receiving=$*
      start_receiver "$@"
      ;;
    *" tcpclientsink "* | *" udpsink "*) send "$@" ;;
    *) launch "$@" ;;
  esac
}

# Gives a sender to a receiver that its block left waiting.
end_block() {
  if [[ -z $receiver ]]; then
    return
  elif [[ $receiving == *item=volts* ]]; then
    send_other_items
  else
    send "${short_voltages[@]}" ! speadpay packet-bytes=8972 ! udpsink host=127.0.0.1 port=0 sync=false
  fi
}
