format_sources = files(
  'formats/angle.c',
  'formats/array-file.c',
  'formats/dada-header.c',
  'formats/dada-reader.c',
  'formats/dense-reader.c',
  'formats/dense-writer.c',
  'formats/disk-file.c',
  'formats/fits-file.c',
  'formats/fits-reader.c',
  'formats/fits-writer.c',
  'formats/guppi-cards.c',
  'formats/guppi-file.c',
  'formats/guppi-header.c',
  'formats/guppi-reader.c',
  'formats/guppi-writer.c',
  'formats/hdf5-array-reader.c',
  'formats/hdf5-array-writer.c',
  'formats/hdf5-filters.c',
  'formats/hdf5-scope.c',
  'formats/hdf5-storage.c',
  'formats/hdf5-types.c',
  'formats/hdf5-writer.c',
  'formats/joiner.c',
  'formats/keywords.c',
  'formats/mrc-reader.c',
  'formats/mrc-writer.c',
  'formats/npy-header.c',
  'formats/npy.c',
  'formats/numbers.c',
  'formats/pgm.c',
  'formats/raw.c',
  'formats/recording.c',
  'formats/region.c',
  'formats/sample-layout.c',
  'formats/sizes.c',
  'formats/tiff-file.c',
  'formats/tiff-reader.c',
  'formats/tiff-writer.c',
  'formats/toml.cpp',
  'formats/uvh5-writer.c',
)

element_sources = files(
  'array/gstarrayconvert.c',
  'array/gstarraysink.c',
  'array/gstarraysrc.c',
  'array/gstarraytestsrc.c',
  'array/gstarraytovideo.c',
  'array/gstvideotoarray.c',
  'array/plane-choice.c',
  'array/settings.c',
  'radio/array-files.c',
  'radio/baselines.c',
  'radio/gstcorrelator.c',
  'radio/gstdadasrc.c',
  'radio/gstguppisink.c',
  'radio/gstguppisrc.c',
  'radio/gstskysimsrc.c',
  'radio/gstuvh5sink.c',
  'radio/integration.c',
  'radio/recorded-stream.c',
  'radio/sky-model.c',
  'radio/uvh5-export.c',
  'signal/corrmap-settings.c',
  'signal/gstcorrmap.c',
  'signal/strips.c',
)

format_libraries = [cairo, cfitsio, erfa, hdf5, lzf, muparser, openmp, tiff, toml, yaml, zlib]
formats = declare_dependency(
  link_with: static_library('formats', format_sources,
    dependencies: [xcorr, format_libraries],
    gnu_symbol_visibility: 'hidden'),
  dependencies: format_libraries)

xcorr_plugin = shared_module('gstxcorr', plugin_entry, element_sources,
  dependencies: [xcorr, formats, gst_video, openmp],
  gnu_symbol_visibility: 'hidden')
plugin_folder = meson.current_build_dir()

if gdal.found()
  subdir('gdal')
endif
