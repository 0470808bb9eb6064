#include <string.h>

#include "elements/formats/dense-writer.h"
#include "elements/formats/fits-encoding.h"
#include "elements/formats/fits.h"
#include "elements/formats/numbers.h"

#define CARD_BYTES 80
#define HISTORY_BYTES 72

static const XcorrFitsEncoding *
encoding_of (XcFormat format)
{
  for (guint i = 0; i < G_N_ELEMENTS (xcorr_fits_encodings); i++)
    if (xcorr_fits_encodings[i].format == format)
      return &xcorr_fits_encodings[i];
  return NULL;
}

gboolean
xcorr_fits_has_format (XcFormat format)
{
  return encoding_of (format) != NULL;
}

static void
pad_to (GString *header, gsize multiple)
{
  while (header->len % multiple != 0)
    g_string_append_c (header, ' ');
}

G_GNUC_PRINTF (2, 3)
static void
add_card (GString *header, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_string_append_vprintf (header, format, arguments);
  va_end (arguments);
  pad_to (header, CARD_BYTES);
}

static void
add_no_data (GString *header, const XcorrFitsEncoding *encoding, gdouble value)
{
  g_autofree gchar *text = xcorr_no_data_to_string (value);
  guint64 number;

  if (encoding->bitpix > 0 &&
      xcorr_number_store (encoding->format, value, &number))
    add_card (
        header, "BLANK   = %20.0Lf", (long double) value - encoding->zero);
  else
    add_card (header, "%-8s= '%s'", XCORR_FITS_NO_DATA, text);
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

  if (strlen (card) <= CARD_BYTES && g_str_equal (note, ascii) &&
      strchr (note, '\'') == NULL && strchr (name, '=') == NULL)
    add_card (header, "%s", card);
  else
    for (gsize done = 0; done < strlen (ascii); done += HISTORY_BYTES)
      add_card (header, "HISTORY %.*s", HISTORY_BYTES, ascii + done);
}

/* Its length does not depend on @shape: blank cards stand for unused axes. */
static GString *
make_header (const XcorrWriteOptions *options, const XcorrShape *shape)
{
  const XcorrFitsEncoding *encoding = encoding_of (options->format);
  const guint rank = MAX (shape->rank, 1);
  GString *header = g_string_new (NULL);

  add_card (header, "SIMPLE  = %20s", "T");
  add_card (header, "BITPIX  = %20d", encoding->bitpix);
  add_card (header, "NAXIS   = %20u", rank);
  for (guint i = 0; i < rank; i++)
    add_card (header, "NAXIS%-3u= %20" G_GUINT64_FORMAT, i + 1,
        xcorr_shape_from_end (shape, i));
  if (encoding->zero != 0) {
    add_card (header, "BSCALE  = %20d", 1);
    add_card (header, "BZERO   = %20.0f", encoding->zero);
  }
  if (options->no_data.is_set)
    add_no_data (header, encoding, options->no_data.value);
  for (GStrv note = options->notes; *note != NULL; note += 2)
    add_note (header, note[0], note[1]);
  for (guint i = rank; i <= MAX (options->rank, 1); i++)
    add_card (header, " ");
  add_card (header, "END");
  pad_to (header, XCORR_FITS_BLOCK_BYTES);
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
  g_autoptr (GString) header = make_header (options, &(XcorrShape){ 0 });
  const XcorrDenseWriter model = { .writer.finish = finish,
    .options = options,
    .header_bytes = header->len,
    .is_big_endian = TRUE,
    .flips_sign = encoding_of (options->format)->zero != 0 };

  return xcorr_dense_writer_new (path, &model, sizeof model, error);
}
