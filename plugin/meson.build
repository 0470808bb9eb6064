library_sources = files(run_command('find', '.', '-name', '*.c', '-not', '-name', 'entry.c', check: true).stdout().split())
plugin_entry = files('entry.c')

# The one copy of the GTypes, the kernels and the CUDA runtime.
xcorr_library = shared_library('gstxcorr-1.0', library_sources, kernel_sources,
  include_directories: root_include,
  dependencies: [gst, gst_base, erfa, openmp, libm, cudart],
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  soversion: 0)

xcorr = declare_dependency(
  link_with: xcorr_library,
  include_directories: root_include,
  dependencies: [gst, gst_base, libm])
