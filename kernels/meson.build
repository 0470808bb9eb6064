kernel_sources = files(
  'astrometry/astrometry.c',
  'convert/convert-cpu.c',
  'convert/convert.c',
  'convert/no-data.c',
  'correlator/bytes-cpu.c',
  'correlator/chunks-cpu.c',
  'correlator/correlator.c',
  'correlator/mask-cpu.c',
  'correlator/readout-cpu.c',
  'corrmap/corrmap.c',
  'corrmap/lanes-double.c',
  'corrmap/lanes-float.c',
  'corrmap/pass-cpu.c',
  'corrmap/pointwise-cpu.c',
  'density/assign.c',
  'density/density.c',
  'density/transform.c',
  'pattern/pattern-cpu.c',
  'pattern/pattern.c',
  'phase/phase.c',
  'picture/colormap.c',
  'picture/gather.c',
  'picture/paint.c',
  'pixels/pixels.c',
  'randoms/randoms.c',
  'regions/cuts.c',
  'regions/regions.c',
  'runtime/context.c',
  'runtime/cpu.c',
  'runtime/error.c',
  'runtime/format.c',
  'runtime/keyed-rows.c',
  'runtime/parallel.c',
  'runtime/span.c',
  'skysim/skysim-cpu.c',
  'skysim/skysim.c',
)

cuda_sources = files(
  'convert/convert-cuda.cu',
  'convert/numbers-cuda.cu',
  'correlator/bytes.cu',
  'correlator/chunks.cu',
  'correlator/mask.cu',
  'correlator/readout.cu',
  'corrmap/pass.cu',
  'corrmap/pointwise.cu',
  'pattern/pattern-cuda.cu',
  'skysim/skysim-cuda.cu',
)

if have_cuda
  kernel_sources += files('runtime/device-cuda.c')
  kernel_sources += compile_cuda.process(cuda_sources)
else
  kernel_sources += files('runtime/device-none.c')
endif
