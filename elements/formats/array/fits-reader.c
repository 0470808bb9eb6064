/* Applies BSCALE, BZERO and BLANK to what fits-file.c reads. */
#include <math.h>

#include "elements/formats/array/fits-file.h"
#include "elements/formats/array/fits.h"
#include "elements/formats/fits/fits-encoding.h"
#include "elements/formats/numbers.h"

#define BATCH 1024

typedef struct {
  XcorrArrayReader reader;
  XcorrArrayReader *stored;
  XcorrFitsScaling scaling;
  gboolean is_scaled;
} FitsReader;

/* Backward and in place, since the results are at least as wide. */
static void
scale (const FitsReader *self, gpointer data, gsize count)
{
  const XcFormat stored = self->stored->shape.format;
  const XcorrFitsScaling scaling = self->scaling;
  gdouble values[BATCH];

  while (count > 0) {
    const gsize batch = MIN (count, BATCH);

    count -= batch;
    xcorr_numbers_widen (stored,
        (guint8 *) data + count * xc_format_size (stored), batch, values);
    for (gsize i = 0; i < batch; i++) {
      const gdouble value =
          scaling.blank.is_set && values[i] == scaling.blank.value
          ? NAN
          : values[i] * scaling.scale + scaling.zero;

      if (self->reader.shape.format == XC_FORMAT_F32)
        ((gfloat *) data)[count + i] = (gfloat) value;
      else
        ((gdouble *) data)[count + i] = value;
    }
  }
}

static gboolean
read_box (XcorrArrayReader *reader, const XcorrBox *box, gpointer data,
    GError **error)
{
  const FitsReader *self = (FitsReader *) reader;
  const XcFormat format = reader->shape.format;
  const gsize count = xcorr_box_count (box, reader->shape.rank);

  if (!self->stored->read (self->stored, box, data, error))
    return FALSE;
  if (self->is_scaled)
    scale (self, data, count);
  else if (self->scaling.zero != 0)
    xcorr_numbers_flip_sign (format, data, count * xc_format_size (format));
  return TRUE;
}

static void
free_reader (XcorrArrayReader *reader)
{
  xcorr_array_reader_free (((FitsReader *) reader)->stored);
  g_free (reader);
}

static void
choose_format (FitsReader *self)
{
  const XcorrFitsScaling *scaling = &self->scaling;

  for (guint i = 0; i < G_N_ELEMENTS (xcorr_fits_encodings); i++) {
    const XcorrFitsEncoding *encoding = &xcorr_fits_encodings[i];

    if (encoding->bitpix == scaling->bitpix &&
        encoding->zero == scaling->zero && scaling->scale == 1) {
      self->reader.shape.format = encoding->format;
      return;
    }
  }
  self->is_scaled = TRUE;
  self->reader.shape.format = scaling->bitpix >= -32 && scaling->bitpix <= 16
      ? XC_FORMAT_F32
      : XC_FORMAT_F64;
}

XcorrArrayReader *
xcorr_fits_open (
    const gchar *path, const XcorrReadOptions *options, GError **error)
{
  FitsReader self = { 0 };

  self.stored = xcorr_fits_file_open (path, options->hdu, &self.scaling, error);
  if (self.stored == NULL)
    return NULL;
  self.reader = *self.stored;
  self.reader.read = read_box;
  self.reader.free = free_reader;
  choose_format (&self);
  if (self.scaling.blank.is_set)
    self.reader.no_data = (XcorrNoData){ TRUE,
      self.is_scaled ? NAN : self.scaling.blank.value + self.scaling.zero };
  return g_memdup2 (&self, sizeof self);
}
