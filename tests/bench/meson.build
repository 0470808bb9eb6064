executable('xcorr-bench',
  'chain.c',
  'correlate.c',
  'corrmap.c',
  'main.c',
  'rig.c',
  dependencies: support)
