#include "elements/formats/fits/fits-cards.h"

#include <string.h>

/* Leaves a card room for `= '`, a character and `&'`. */
#define MAX_KEY_BYTES (XCORR_FITS_CARD_BYTES - 7)

const XcorrFitsEncoding *
xcorr_fits_encoding_of (XcFormat format)
{
  for (guint i = 0; i < G_N_ELEMENTS (xcorr_fits_encodings); i++)
    if (xcorr_fits_encodings[i].format == format)
      return &xcorr_fits_encodings[i];
  return NULL;
}

static void
pad_to (GString *header, gsize multiple)
{
  while (header->len % multiple != 0)
    g_string_append_c (header, ' ');
}

void
xcorr_fits_add_card (GString *header, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_string_append_vprintf (header, format, arguments);
  va_end (arguments);
  pad_to (header, XCORR_FITS_CARD_BYTES);
}

/* At the end, a blank would be dropped and an ampersand would continue. */
static GString *
escape (const gchar *text)
{
  GString *escaped = g_string_new (NULL);

  for (const gchar *c = text; *c != '\0'; c++)
    if (!g_ascii_isprint (*c) || strchr ("\\'", *c) != NULL ||
        (c[1] == '\0' && strchr (" &", *c) != NULL))
      g_string_append_printf (escaped, "\\%03o", (guchar) *c);
    else
      g_string_append_c (escaped, *c);
  return escaped;
}

void
xcorr_fits_add_text (GString *header, const gchar *key, const gchar *text)
{
  g_autoptr (GString) escaped = escape (text);
  g_autofree gchar *opening = g_strdup_printf (
      "%-8.*s%s= ", MAX_KEY_BYTES, key, strlen (key) > 8 ? " " : "");
  const gchar *start = opening;
  const gchar *rest = escaped->str;

  while (strlen (start) + strlen (rest) + 2 > XCORR_FITS_CARD_BYTES) {
    const gint room = XCORR_FITS_CARD_BYTES - (gint) strlen (start) - 3;

    xcorr_fits_add_card (header, "%s'%.*s&'", start, room, rest);
    rest += room;
    start = "CONTINUE  ";
  }
  xcorr_fits_add_card (header, "%s'%s'", start, rest);
}

void
xcorr_fits_add_shape (GString *header, const XcorrShape *shape)
{
  const guint rank = MAX (shape->rank, 1);

  xcorr_fits_add_card (
      header, "BITPIX  = %20d", xcorr_fits_encoding_of (shape->format)->bitpix);
  xcorr_fits_add_card (header, "NAXIS   = %20u", rank);
  for (guint i = 0; i < rank; i++)
    xcorr_fits_add_card (header, "NAXIS%-3u= %20" G_GUINT64_FORMAT, i + 1,
        xcorr_shape_from_end (shape, i));
}

void
xcorr_fits_add_zero (GString *header, XcFormat format)
{
  const gdouble zero = xcorr_fits_encoding_of (format)->zero;

  if (zero != 0) {
    xcorr_fits_add_card (header, "BSCALE  = %20d", 1);
    xcorr_fits_add_card (header, "BZERO   = %20.0f", zero);
  }
}

void
xcorr_fits_end_header (GString *header)
{
  xcorr_fits_add_card (header, "END");
  pad_to (header, XCORR_FITS_BLOCK_BYTES);
}
