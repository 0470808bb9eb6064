gst_check = dependency('gstreamer-check-1.0', required: get_option('tests'),
  include_type: 'system')
gst_app = dependency('gstreamer-app-1.0', required: get_option('tests'),
  include_type: 'system')
if not gst_check.found() or not gst_app.found()
  subdir_done()
endif

support_sources = files(run_command('find', 'support', '-name', '*.c', check: true).stdout().split())
if have_cuda
  foreach source : run_command('find', 'support', '-name', '*.cu', check: true).stdout().split()
    support_sources += compile_cuda.process(source)
  endforeach
endif
test_dependencies = [xcorr, formats, gst_check, gst_app, openmp, cudart]
support = declare_dependency(
  link_with: static_library('support', support_sources,
    dependencies: test_dependencies),
  dependencies: test_dependencies)

test_environment = {
  'GST_PLUGIN_PATH': plugin_folder,
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  'XCORR_POISON': '1',
  'XCORR_SOURCE_ROOT': meson.project_source_root(),
}

foreach source : run_command('find', '.', '-name', 'test-*.c', '-printf', '%P ', check: true).stdout().split()
  name = source.replace('.c', '').replace('test-', '')
  program = executable(name.underscorify(), source, dependencies: support)
  foreach backend : ['cpu', 'cuda']
    test('@0@ on @1@'.format(name, backend), program,
      suite: backend,
      env: test_environment + {'XCORR_BACKEND': backend},
      depends: xcorr_plugin,
      timeout: 300)
  endforeach
endforeach
foreach source : run_command('find', '.', '-name', 'tool-*.c', '-printf', '%P ', check: true).stdout().split()
  executable(source.replace('.c', '').underscorify(), source, dependencies: support)
endforeach

subdir('bench')
