kernel_sources = files(run_command('find', '.', '-name', '*.c', '-not', '-name', 'device-*', check: true).stdout().split())
cuda_sources = files(run_command('find', '.', '-name', '*.cu', check: true).stdout().split())

if have_cuda
  kernel_sources += files('runtime/device-cuda.c')
  foreach source : cuda_sources
    kernel_sources += compile_cuda.process(source)
  endforeach
else
  kernel_sources += files('runtime/device-none.c')
endif
