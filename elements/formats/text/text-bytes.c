#include "elements/formats/text/text-bytes.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "elements/formats/file-error.h"

#define GZIP_SIGNATURE "\x1f\x8b"
#define GZIP_ONLY 16
/* Numbers shrink to a third, and the most repetitive lists to a fiftieth. */
#define MAX_EXPANSION 200
#define FREE_EXPANSION_BYTES (1 << 20)

struct XcorrTextBytes {
  gchar *path;
  FILE *file;
  gboolean is_packed;
  gboolean is_between_members;
  guint64 n_read, n_unpacked;
  z_stream stream;
  Bytef input[1 << 16];
};

static gboolean
fail (const XcorrTextBytes *self, const gchar *cause, GError **error)
{
  return xcorr_file_fail (error, "cannot read %s: %s", self->path, cause);
}

static gboolean
has_input (XcorrTextBytes *self)
{
  z_stream *stream = &self->stream;

  if (stream->avail_in == 0 && !feof (self->file) && !ferror (self->file)) {
    stream->next_in = self->input;
    stream->avail_in =
        (uInt) fread (self->input, 1, sizeof self->input, self->file);
    self->n_read += stream->avail_in;
  }
  return stream->avail_in > 0;
}

static void
pass_on (z_stream *stream)
{
  const uInt count = MIN (stream->avail_in, stream->avail_out);

  memcpy (stream->next_out, stream->next_in, count);
  stream->next_in += count;
  stream->avail_in -= count;
  stream->next_out += count;
  stream->avail_out -= count;
}

static gboolean
unpack (XcorrTextBytes *self, GError **error)
{
  z_stream *stream = &self->stream;
  const uInt room = stream->avail_out;

  /* Tapes and some archivers pad with zeros. */
  if (self->is_between_members && *stream->next_in == 0) {
    stream->next_in++;
    stream->avail_in--;
    return TRUE;
  }
  if (self->is_between_members && *stream->next_in != GZIP_SIGNATURE[0])
    return fail (self,
        "other bytes follow its gzip data; gzip each part before joining them",
        error);

  const gint code = inflate (stream, Z_NO_FLUSH);
  self->n_unpacked += room - stream->avail_out;
  self->is_between_members = code == Z_STREAM_END;
  if (self->is_between_members)
    inflateReset (stream);
  else if (code != Z_OK)
    return fail (self, "its gzip data is damaged or cut short", error);
  return self->n_unpacked <= FREE_EXPANSION_BYTES ||
      self->n_unpacked / MAX_EXPANSION <= self->n_read - stream->avail_in ||
      xcorr_file_fail (error,
          "%s unpacks to over %d times its size; if that is right, unpack it "
          "first",
          self->path, MAX_EXPANSION);
}

gssize
xcorr_text_bytes_read (
    XcorrTextBytes *self, gchar *bytes, guint size, GError **error)
{
  z_stream *stream = &self->stream;

  stream->next_out = (Bytef *) bytes;
  stream->avail_out = size;
  while (stream->avail_out > 0) {
    const gboolean has_more = has_input (self);

    if (ferror (self->file)) {
      (void) fail (self, g_strerror (errno), error);
      return -1;
    }
    if (!has_more && (!self->is_packed || self->is_between_members))
      break;
    if (!self->is_packed)
      pass_on (stream);
    else if (!unpack (self, error))
      return -1;
  }
  return size - stream->avail_out;
}

XcorrTextBytes *
xcorr_text_bytes_open (const gchar *path, GError **error)
{
  XcorrTextBytes *self = g_new0 (XcorrTextBytes, 1);

  self->path = g_strdup (path);
  self->file = fopen (path, "rbe");
  self->is_packed = self->file != NULL && has_input (self) &&
      memcmp (self->input, GZIP_SIGNATURE, 2) == 0;
  if (self->file != NULL &&
      (!self->is_packed ||
          inflateInit2 (&self->stream, MAX_WBITS + GZIP_ONLY) == Z_OK))
    return self;
  (void) fail (self, g_strerror (errno), error);
  xcorr_text_bytes_free (self);
  return NULL;
}

void
xcorr_text_bytes_free (XcorrTextBytes *self)
{
  if (self->is_packed)
    inflateEnd (&self->stream);
  if (self->file != NULL)
    (void) fclose (self->file);
  g_free (self->path);
  g_free (self);
}
