# The stable interface. Every function here is listed in plugin/exports.map.
public_headers = files(
  'bridge.h',
  'buffer.h',
  'caps.h',
  'context.h',
  'define.h',
  'device.h',
  'element.h',
  'error.h',
  'fields.h',
  'file-sink.h',
  'file-source.h',
  'filter.h',
  'format.h',
  'info.h',
  'properties.h',
  'runner.h',
  'sample.h',
  'slab.h',
  'source.h',
  'stream.h',
  'tensor.h',
  'xcorr.h',
)

version_parts = meson.project_version().split('.')
version_header = configure_file(input: 'version.h.in', output: 'version.h',
  configuration: {'major': version_parts[0], 'minor': version_parts[1], 'micro': version_parts[2]})
