# The plugin's own objects, because the targets call what it does not export.
fuzz_parts = {
  'sources': files('files.c', 'fuzz.c', 'hdf5-maker.c', 'jobs.c', 'numbers.c', 'packets.c',
    'properties.c', 'rig.c', 'streams.c', 'tiff-maker.c', '../../plugin/embed/launch-values.c'),
  'objects': xcorr_plugin.extract_all_objects(recursive: false),
}

if get_option('fuzzer')
  executable('xcorr-fuzz', 'libfuzzer.c',
    dependencies: [xcorr, formats, gst_video, openmp],
    link_args: '-fsanitize=fuzzer',
    kwargs: fuzz_parts)
endif

test('fuzz/replay on cpu',
  executable('fuzz_replay', 'test-replay.c', dependencies: support, kwargs: fuzz_parts),
  suite: 'cpu',
  env: test_environment + {'XCORR_BACKEND': 'cpu'},
  depends: xcorr_plugin,
  timeout: 300)
