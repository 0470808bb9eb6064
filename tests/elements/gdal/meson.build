gdal_support = declare_dependency(
  link_with: static_library('gdal-support', 'rasters.c',
    dependencies: [support, gdal]),
  dependencies: [support, gdal])

foreach name : ['contract', 'gdalsink-files', 'gdalsink', 'gdalsrc']
  gdal_program = executable('elements_gdal_' + name.underscorify(),
    'test-' + name + '.c', dependencies: gdal_support)
  foreach backend : ['cpu', 'cuda']
    test('elements/gdal/@0@ on @1@'.format(name, backend), gdal_program,
      suite: backend,
      depends: [xcorr_plugin, gdal_plugin],
      env: test_environment + {'XCORR_BACKEND': backend},
      timeout: 300)
  endforeach
endforeach
