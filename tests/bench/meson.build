executable('xcorr-bench',
  'chain.c',
  'correlate.c',
  'corrmap.c',
  'fftcorr.c',
  'main.c',
  'pairs.c',
  'rig.c',
  dependencies: support)
