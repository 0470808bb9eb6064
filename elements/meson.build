format_sources = files(run_command('find', 'formats', '-name', '*.c', '-o', '-name', '*.cpp', check: true).stdout().split())
element_sources = files(run_command('find', 'array', 'radio', '-name', '*.c', check: true).stdout().split())

formats = declare_dependency(
  link_with: static_library('formats', format_sources + files('../plugin/debug.h'),
    dependencies: [xcorr, hdf5, toml, erfa],
    gnu_symbol_visibility: 'hidden'),
  dependencies: [hdf5, toml, erfa])

xcorr_plugin = shared_module('gstxcorr', plugin_entry, element_sources,
  dependencies: [xcorr, formats, openmp],
  gnu_symbol_visibility: 'hidden')
plugin_folder = meson.current_build_dir()
