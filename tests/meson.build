gst_check = dependency('gstreamer-check-1.0', required: get_option('tests'),
  include_type: 'system')
gst_app = dependency('gstreamer-app-1.0', required: get_option('tests'),
  include_type: 'system')
if not gst_check.found() or not gst_app.found()
  subdir_done()
endif

support_sources = files(
  'support/array-lines.c',
  'support/arrays.c',
  'support/calibration.c',
  'support/catalog-files.c',
  'support/contract-failures.c',
  'support/contract-faults.c',
  'support/contract-input.c',
  'support/contract-properties.c',
  'support/contract-sink.c',
  'support/contract-source.c',
  'support/contract.c',
  'support/correlation.c',
  'support/count-inputs.c',
  'support/element-copy.c',
  'support/element-images.c',
  'support/element-join.c',
  'support/element-sink.c',
  'support/elements.c',
  'support/fft-cases.c',
  'support/fft-trials.c',
  'support/hdf5-reading.c',
  'support/host-points.c',
  'support/launch.c',
  'support/mpi-settings.c',
  'support/naive-correlator.c',
  'support/naive-corrmap.c',
  'support/naive-fft.c',
  'support/naive-image.c',
  'support/naive-pairs.c',
  'support/naive-regrid.c',
  'support/naive-sky.c',
  'support/naive-xi.c',
  'support/numbers.c',
  'support/pair-cases.c',
  'support/pictures.c',
  'support/random-catalogs.c',
  'support/scene.c',
  'support/shell.c',
  'support/solution-files.c',
  'support/spead-journey.c',
  'support/spead.c',
  'support/suite.c',
  'support/tables.c',
  'support/tour.c',
  'support/usage.c',
  'support/vis-files.c',
  'support/voltage-files.c',
)
if have_cuda
  support_sources += compile_cuda.process('support/faults.cu')
endif
test_dependencies = [xcorr, formats, gst_check, gst_app, gst_video, openmp, cudart]
test_dependencies += declare_dependency(dependencies: shared_fftw,
  compile_args: '-DTEST_HAS_OWN_FFTW=@0@'.format(has_own_fftw.to_int()))
support = declare_dependency(
  link_with: static_library('support', support_sources,
    dependencies: test_dependencies),
  dependencies: test_dependencies)

test_environment = {
  'GST_PLUGIN_PATH': plugin_folder,
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'XCORR_DEMO': demo.full_path(),
  'XCORR_POISON': '1',
  'XCORR_SOURCE_ROOT': meson.project_source_root(),
}

subdir('examples')

suites = [
  'docs/launch-lines',
  'elements/array/arrayconvert-parts',
  'elements/array/arrayconvert',
  'elements/array/arraysink',
  'elements/array/arraysrc',
  'elements/array/arraytestsrc',
  'elements/array/arraytovideo',
  'elements/array/file-headers',
  'elements/array/file-types',
  'elements/array/plotsink',
  'elements/array/tablesink',
  'elements/array/videotoarray',
  'elements/formats/angle',
  'elements/formats/paths',
  'elements/formats/solutions',
  'elements/formats/source-lists',
  'elements/formats/text-forms',
  'elements/formats/text',
  'elements/imaging/calibrator-pass',
  'elements/imaging/calibrator-sky',
  'elements/imaging/calibrator-stream',
  'elements/imaging/gridder-tiles',
  'elements/imaging/gridder',
  'elements/imaging/polconverter',
  'elements/imaging/regridder',
  'elements/imaging/residence',
  'elements/imaging/skymapsink',
  'elements/imaging/solutionsrc',
  'elements/imaging/visintegrator',
  'elements/radio/channelizer-sky',
  'elements/radio/channelizer',
  'elements/radio/correlator-stream',
  'elements/radio/correlator-sums',
  'elements/radio/dadasrc',
  'elements/radio/guppisink',
  'elements/radio/guppisrc-header',
  'elements/radio/guppisrc',
  'elements/radio/skysimsrc-shapelets',
  'elements/radio/skysimsrc-visibilities',
  'elements/radio/skysimsrc',
  'elements/radio/spead-losses',
  'elements/radio/spead-plain',
  'elements/radio/spead-stream',
  'elements/radio/telescope-files',
  'elements/radio/uvh5sink-files',
  'elements/radio/uvh5sink-kills',
  'elements/radio/uvh5sink-rows',
  'elements/radio/vissrc',
  'elements/signal/corrmap-memory',
  'elements/signal/corrmap-search',
  'elements/signal/corrmap-stream',
  'elements/signal/corrmap-values',
  'elements/signal/fftcorrelate-stream',
  'elements/signal/fftcorrelate-values',
  'elements/signal/ffttransposer',
  'elements/signal/peaktracker',
  'elements/signal/templatesrc',
  'elements/survey/catalogsrc-columns',
  'elements/survey/catalogsrc-files',
  'elements/survey/paircount-counts',
  'elements/survey/paircount-memory',
  'elements/survey/paircount-stream',
  'elements/survey/randomcatalogsrc-healpix',
  'elements/survey/randomcatalogsrc',
  'elements/survey/twopoint-stream',
  'elements/survey/twopoint-values',
  'elements/contract',
  'elements/kernel-tour',
  'elements/long-runs',
  'examples/demo',
  'examples/embedding',
  'kernels/astrometry',
  'kernels/beam',
  'kernels/catalog',
  'kernels/convert',
  'kernels/fft',
  'kernels/paircount',
  'kernels/paircount-shares',
  'kernels/peaks-merge',
  'kernels/random',
  'kernels/regions',
  'kernels/survey-grids',
  'pipelines/align-frames',
  'pipelines/cute',
  'pipelines/image',
  'pipelines/plot-solutions',
  'pipelines/realtime',
  'pipelines/scripts',
  'pipelines/template-match',
  'pipelines/twopoint',
  'plugin/caps',
  'plugin/device-fault',
  'plugin/device',
  'plugin/element',
  'plugin/embed-device',
  'plugin/embed',
  'plugin/exports',
  'plugin/file-sink',
  'plugin/guest',
  'plugin/inputs',
  'plugin/launcher',
  'plugin/memory',
  'plugin/network',
  'plugin/observation',
  'plugin/planes',
  'plugin/raster',
  'plugin/restarts',
  'plugin/slabs',
  'plugin/soak',
]

optional_plugins = [get_variable('gdal_plugin', []), get_variable('mpi_plugin', [])]

foreach name : suites
  source = fs.parent(name) / 'test-' + fs.name(name) + '.c'
  program = executable(name.underscorify(), source, dependencies: support)
  runs_programs = name.split('/')[0] in ['docs', 'pipelines'] or name == 'examples/demo'
  foreach backend : ['cpu', 'cuda']
    test('@0@ on @1@'.format(name, backend), program,
      suite: runs_programs ? [backend, 'programs'] : backend,
      env: test_environment + {'XCORR_BACKEND': backend},
      depends: [xcorr_plugin, examples] + (runs_programs ? optional_plugins : []),
      timeout: 300)
  endforeach
endforeach

subdir('bench')
subdir('fuzz')
subdir('python')
if gdal.found()
  subdir('elements/gdal')
endif
if mpi.found()
  subdir('elements/mpi')
endif
