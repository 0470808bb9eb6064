demo = executable('xcorr-demo',
  'demo.c', 'demo-compare.c', 'demo-picture.c', 'demo-pipeline.c', 'demo-telescope.c',
  include_directories: root_include,
  dependencies: [gst, cairo, cfitsio, libm])
