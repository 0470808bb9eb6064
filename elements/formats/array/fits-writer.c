#include <string.h>

#include "elements/formats/array/dense-writer.h"
#include "elements/formats/array/fits.h"
#include "elements/formats/fits/fits-cards.h"
#include "elements/formats/numbers.h"

#define HISTORY_BYTES 72

gboolean
xcorr_fits_has_format (XcFormat format)
{
  return xcorr_fits_encoding_of (format) != NULL;
}

static void
add_no_data (GString *header, const XcorrFitsEncoding *encoding, gdouble value)
{
  g_autofree gchar *text = xcorr_no_data_to_string (value);
  guint64 number;

  if (encoding->bitpix > 0 &&
      xcorr_number_store (encoding->format, value, &number))
    xcorr_fits_add_card (
        header, "BLANK   = %20.0Lf", (long double) value - encoding->zero);
  else
    xcorr_fits_add_card (header, "%-8s= '%s'", XCORR_FITS_NO_DATA, text);
}

/* A note that is no plain keyword and value goes into the history. */
static void
add_note (GString *header, const gchar *name, const gchar *text)
{
  g_autofree gchar *upper = g_ascii_strup (name, -1);
  g_autofree gchar *card =
      g_strdup_printf ("HIERARCH XCORR %s = '%s'", upper, text);
  g_autofree gchar *note = g_strconcat (name, "=", text, NULL);
  g_autofree gchar *ascii = g_strescape (note, "\"");

  if (strlen (card) <= XCORR_FITS_CARD_BYTES && g_str_equal (note, ascii) &&
      strchr (note, '\'') == NULL && strchr (name, '=') == NULL)
    xcorr_fits_add_card (header, "%s", card);
  else
    for (gsize done = 0; done < strlen (ascii); done += HISTORY_BYTES)
      xcorr_fits_add_card (header, "HISTORY %.*s", HISTORY_BYTES, ascii + done);
}

/* Its length does not depend on @shape: blank cards stand for unused axes. */
static GString *
make_header (const XcorrWriteOptions *options, const XcorrShape *shape)
{
  const XcorrFitsEncoding *encoding = xcorr_fits_encoding_of (options->format);
  const guint rank = MAX (shape->rank, 1);
  GString *header = g_string_new (NULL);

  xcorr_fits_add_card (header, "SIMPLE  = %20s", "T");
  xcorr_fits_add_shape (header, shape);
  xcorr_fits_add_zero (header, options->format);
  if (options->no_data.is_set)
    add_no_data (header, encoding, options->no_data.value);
  for (GStrv note = options->notes; *note != NULL; note += 2)
    add_note (header, note[0], note[1]);
  for (guint i = rank; i <= MAX (options->rank, 1); i++)
    xcorr_fits_add_card (header, " ");
  xcorr_fits_end_header (header);
  return header;
}

static gboolean
finish (XcorrArrayWriter *writer, const XcorrShape *shape, GError **error)
{
  static const guint8 zeros[XCORR_FITS_BLOCK_BYTES];
  const XcorrDenseWriter *self = (XcorrDenseWriter *) writer;
  g_autoptr (GString) header = make_header (self->options, shape);
  const guint64 end = header->len + xcorr_shape_n_bytes (shape);

  return xcorr_disk_file_write (self->file, end, zeros,
             (sizeof zeros - end % sizeof zeros) % sizeof zeros, error) &&
      xcorr_disk_file_write (self->file, 0, header->str, header->len, error);
}

XcorrArrayWriter *
xcorr_fits_create (
    const gchar *path, const XcorrWriteOptions *options, GError **error)
{
  g_autoptr (GString) header =
      make_header (options, &(XcorrShape){ .format = options->format });
  const XcorrDenseWriter model = { .writer.finish = finish,
    .options = options,
    .header_bytes = header->len,
    .is_big_endian = TRUE,
    .flips_sign = xcorr_fits_encoding_of (options->format)->zero != 0 };

  return xcorr_dense_writer_new (path, &model, sizeof model, error);
}
