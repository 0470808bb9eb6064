executable('xcorr-bench',
  'chain.c',
  'correlate.c',
  'main.c',
  'rig.c',
  dependencies: support)
