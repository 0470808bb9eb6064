#include "elements/formats/sky/sky-fits.h"

#include <math.h>
#include <string.h>

#include "elements/formats/fits/fits-cards.h"
#include "kernels/runtime/bits.h"

#define HEALPIX_BLANK (-1.6375e30F)
#define UNIX_EPOCH_MJD 40587
#define LATEST_UNIX_S 2.5e11
/* Channels this near to even steps, as a part of a step, are on a FREQ axis. */
#define EVEN_WITHIN 1e-3

/* The codes of an axis STOKES; 0 for a product that has none. */
static gint
code_of (const gchar *product)
{
  static const gchar *const names[] = { "YY", "XX", "", "", "LL", "RR", "", "I",
    "Q", "U", "V" };

  for (gint i = 0; i < (gint) G_N_ELEMENTS (names); i++)
    if (*product != '\0' && g_str_equal (product, names[i]))
      return i - 6;
  return 0;
}

static gint
code_step (const gchar *const *products)
{
  return products[1] != NULL ? code_of (products[1]) - code_of (products[0])
                             : 1;
}

gboolean
xcorr_sky_fits_has_axis_for (const gchar *const *products)
{
  for (gint i = 0; products[i] != NULL; i++)
    if (code_of (products[i]) == 0 ||
        code_of (products[i]) !=
            code_of (products[0]) + i * code_step (products))
      return FALSE;
  return code_step (products) != 0;
}

gchar *
xcorr_sky_fits_format_time (gdouble unix_s, const gchar *format)
{
  const gdouble ms = round (unix_s * 1000), seconds = floor (ms / 1000);
  g_autoptr (GDateTime) time = fabs (unix_s) < LATEST_UNIX_S
      ? g_date_time_new_from_unix_utc ((gint64) seconds)
      : NULL;
  g_autofree gchar *text =
      time != NULL ? g_date_time_format (time, format) : NULL;

  return text != NULL
      ? g_strdup_printf ("%s.%03d", text, (gint) (ms - 1000 * seconds))
      : NULL;
}

static void
add_integer (GString *header, const gchar *key, gint64 value)
{
  xcorr_fits_add_card (header, "%-8s= %20" G_GINT64_FORMAT, key, value);
}

static void
add_number (GString *header, const gchar *key, gdouble value)
{
  gchar text[G_ASCII_DTOSTR_BUF_SIZE];

  xcorr_fits_add_card (header, "%-8s= %20s", key,
      g_ascii_formatd (text, sizeof text, "%.15E", value + 0.0));
}

static const gchar *
numbered (gchar key[16], const gchar *stem, gsize number)
{
  g_snprintf (key, 16, "%s%zu", stem, number);
  return key;
}

static void
add_time (GString *header, const gchar *date_key, const gchar *mjd_key,
    gdouble unix_s)
{
  g_autofree gchar *date =
      xcorr_sky_fits_format_time (unix_s, "%Y-%m-%dT%H:%M:%S");

  if (date != NULL) {
    xcorr_fits_add_text (header, date_key, date);
    add_number (header, mjd_key, UNIX_EPOCH_MJD + unix_s / 86400);
  }
}

static void
add_origin (GString *header, const XcorrSkyFits *sky)
{
  xcorr_fits_add_text (header, "ORIGIN", "gst-xcorr");
  if (sky->telescope != NULL)
    xcorr_fits_add_text (header, "TELESCOP", sky->telescope);
  xcorr_fits_add_text (header, "TIMESYS", "UTC");
  add_time (header, "DATE-OBS", "MJD-OBS", sky->span[0]);
  add_time (header, "DATE-END", "MJD-END", sky->span[1]);
  for (const gchar *const *line = sky->history; *line != NULL; line++) {
    g_autofree gchar *ascii = g_strescape (*line, "\"");

    xcorr_fits_add_card (header, "HISTORY %.72s", ascii);
  }
}

static GString *
start_primary (void)
{
  GString *header = g_string_new (NULL);

  xcorr_fits_add_card (header, "SIMPLE  = %20s", "T");
  return header;
}

static GString *
start_table (gsize row_bytes, gsize n_rows, gsize n_columns)
{
  GString *header = g_string_new (NULL);

  xcorr_fits_add_text (header, "XTENSION", "BINTABLE");
  xcorr_fits_add_shape (header,
      &(XcorrShape){
          .format = XC_FORMAT_U8, .rank = 2, .sizes = { n_rows, row_bytes } });
  add_integer (header, "PCOUNT", 0);
  add_integer (header, "GCOUNT", 1);
  add_integer (header, "TFIELDS", (gint64) n_columns);
  return header;
}

static void
add_column (GString *header, gsize number, const gchar *name, const gchar *form,
    const gchar *unit)
{
  gchar key[16];

  xcorr_fits_add_text (header, numbered (key, "TTYPE", number), name);
  xcorr_fits_add_text (header, numbered (key, "TFORM", number), form);
  if (unit != NULL)
    xcorr_fits_add_text (header, numbered (key, "TUNIT", number), unit);
}

static gboolean
write_header (XcorrDiskFile *file, GString *header, GError **error)
{
  xcorr_fits_end_header (header);
  return xcorr_disk_file_append (file, header->str, header->len, error);
}

static gboolean
pad_data (XcorrDiskFile *file, guint64 n_bytes, GError **error)
{
  static const guint8 zeros[XCORR_FITS_BLOCK_BYTES];

  return xcorr_disk_file_append (
      file, zeros, XC_ROUND_UP (n_bytes, sizeof zeros) - n_bytes, error);
}

static guint32
encode (gfloat value)
{
  return GUINT32_TO_BE (xc_float_bits (value));
}

/* 0 if the channels are uneven. */
static gdouble
frequency_step (const XcorrSkyFits *sky)
{
  const gsize last = sky->n_channels - 1;
  const gdouble step = last > 0
      ? (sky->frequencies[last] - sky->frequencies[0]) / (gdouble) last
      : sky->widths[0];

  for (gsize i = 0; i < last; i++)
    if (fabs (sky->frequencies[0] + (gdouble) i * step - sky->frequencies[i]) >
        EVEN_WITHIN * fabs (step))
      return 0;
  return step;
}

static void
add_axis (GString *header, gsize number, const gchar *type, const gchar *unit,
    gsize index, gdouble value, gdouble step)
{
  gchar key[16];

  xcorr_fits_add_text (header, numbered (key, "CTYPE", number), type);
  add_number (header, numbered (key, "CRPIX", number), (gdouble) index + 1);
  add_number (header, numbered (key, "CRVAL", number), value);
  add_number (header, numbered (key, "CDELT", number), step);
  xcorr_fits_add_text (header, numbered (key, "CUNIT", number), unit);
}

static GString *
describe_image (const XcorrSkyFits *sky, gsize n_products)
{
  GString *header = start_primary ();
  const gdouble step = frequency_step (sky);

  xcorr_fits_add_shape (header,
      &(XcorrShape){ .format = XC_FORMAT_F32,
          .rank = 4,
          .sizes = { n_products, sky->n_channels, sky->size, sky->size } });
  xcorr_fits_add_card (header, "EXTEND  = %20s", "T");
  xcorr_fits_add_text (header, "BUNIT", "JY/BEAM");
  xcorr_fits_add_text (header, "BTYPE", "Intensity");
  if (sky->object != NULL)
    xcorr_fits_add_text (header, "OBJECT", sky->object);
  add_axis (header, 1, "RA---SIN", "deg", sky->size / 2,
      sky->ra - 360 * floor (sky->ra / 360), -sky->pixel);
  add_axis (header, 2, "DEC--SIN", "deg", sky->size / 2, sky->dec, sky->pixel);
  if (step != 0)
    add_axis (header, 3, "FREQ", "Hz", 0, sky->frequencies[0], step);
  else
    add_axis (header, 3, "CHANNEL", "", 0, 0, 1);
  add_axis (header, 4, "STOKES", "", 0, code_of (sky->products[0]),
      code_step (sky->products));
  if (sky->slant[0] != 0 || sky->slant[1] != 0) {
    add_number (header, "PV2_1", -sky->slant[0]);
    add_number (header, "PV2_2", -sky->slant[1]);
  }
  add_number (header, "LONPOLE", 180);
  xcorr_fits_add_text (header, "RADESYS", "ICRS");
  add_number (header, "EQUINOX", 2000);
  xcorr_fits_add_text (header, "SPECSYS", "TOPOCENT");
  add_origin (header, sky);
  return header;
}

static gboolean
write_channels (XcorrDiskFile *file, const XcorrSkyFits *sky, GError **error)
{
  g_autoptr (GString) header = start_table (16, sky->n_channels, 2);
  g_autofree guint64 *rows = g_new (guint64, 2 * sky->n_channels);

  add_column (header, 1, "FREQUENCY", "D", "Hz");
  add_column (header, 2, "WIDTH", "D", "Hz");
  xcorr_fits_add_text (header, "EXTNAME", "CHANNELS");
  for (gsize i = 0; i < sky->n_channels; i++) {
    rows[2 * i] = GUINT64_TO_BE (xc_double_bits (sky->frequencies[i]));
    rows[2 * i + 1] = GUINT64_TO_BE (xc_double_bits (sky->widths[i]));
  }
  return write_header (file, header, error) &&
      xcorr_disk_file_append (file, rows, 16 * sky->n_channels, error) &&
      pad_data (file, 16 * sky->n_channels, error);
}

static gboolean
write_plane (XcorrDiskFile *file, XcorrPlaneMeans *means, gsize plane,
    gsize n_pixels, GError **error)
{
  g_autofree guint32 *words = g_new (guint32, XCORR_MEANS_AT_ONCE);

  for (gsize first = 0; first < n_pixels; first += XCORR_MEANS_AT_ONCE) {
    const gsize count = MIN (XCORR_MEANS_AT_ONCE, n_pixels - first);
    const XcorrMean *pixels =
        xcorr_plane_means_get (means, plane, first, count, error);

    if (pixels == NULL)
      return FALSE;
    for (gsize i = 0; i < count; i++)
      words[i] = encode (pixels[i].value);
    if (!xcorr_disk_file_append (file, words, 4 * count, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
xcorr_sky_fits_write_image (const gchar *path, const XcorrSkyFits *sky,
    XcorrPlaneMeans *means, GError **error)
{
  const gsize n_products = g_strv_length ((GStrv) sky->products);
  g_autoptr (XcorrDiskFile) file = xcorr_disk_file_create (path, error);
  g_autoptr (GString) header = describe_image (sky, n_products);

  if (file == NULL || !write_header (file, header, error))
    return FALSE;
  for (gsize product = 0; product < n_products; product++)
    for (gsize channel = 0; channel < sky->n_channels; channel++)
      if (!write_plane (file, means, channel * n_products + product,
              sky->n_pixels, error))
        return FALSE;
  return pad_data (
             file, 4 * n_products * sky->n_channels * sky->n_pixels, error) &&
      (frequency_step (sky) != 0 || write_channels (file, sky, error));
}

/* A row has the pixel's number, in two words, then values, then weights. */
static GString *
describe_map (const XcorrSkyFits *sky, gsize channel, gsize n_products)
{
  GString *header =
      start_table (8 + 8 * n_products, sky->n_pixels, 1 + 2 * n_products);

  add_column (header, 1, "PIXEL", "K", NULL);
  for (gsize i = 0; i < n_products; i++) {
    g_autofree gchar *weight = g_strconcat ("WEIGHT_", sky->products[i], NULL);

    add_column (header, 2 + i, sky->products[i], "E", "Jy/beam");
    add_column (header, 2 + n_products + i, weight, "E", NULL);
  }
  xcorr_fits_add_text (header, "EXTNAME", "SKY");
  add_integer (header, "EXTVER", (gint64) channel + 1);
  xcorr_fits_add_text (header, "PIXTYPE", "HEALPIX");
  xcorr_fits_add_text (
      header, "ORDERING", sky->grid.is_nested ? "NESTED" : "RING");
  add_integer (header, "NSIDE", sky->grid.nside);
  xcorr_fits_add_text (header, "COORDSYS", "C");
  xcorr_fits_add_text (header, "INDXSCHM", "EXPLICIT");
  xcorr_fits_add_text (header, "OBJECT", "PARTIAL");
  add_integer (header, "OBS_NPIX", (gint64) sky->n_pixels);
  xcorr_fits_add_text (header, "POLCCONV", "IAU");
  xcorr_fits_add_card (header, "BAD_DATA= %20s", "-1.6375E+30");
  add_number (header, "FREQ", sky->frequencies[channel]);
  add_number (header, "BANDWID", fabs (sky->widths[channel]));
  add_origin (header, sky);
  return header;
}

static gboolean
write_rows (XcorrDiskFile *file, const XcorrSkyFits *sky,
    XcorrPlaneMeans *means, gsize channel, GError **error)
{
  const gsize n_products = g_strv_length ((GStrv) sky->products);
  const gsize width = 2 + 2 * n_products;
  g_autofree guint32 *words = g_new (guint32, XCORR_MEANS_AT_ONCE * width);

  for (gsize first = 0; first < sky->n_pixels; first += XCORR_MEANS_AT_ONCE) {
    const gsize count = MIN (XCORR_MEANS_AT_ONCE, sky->n_pixels - first);

    for (gsize i = 0; i < count; i++) {
      const guint64 number = GUINT64_TO_BE ((guint64) sky->numbers[first + i]);

      memcpy (&words[i * width], &number, sizeof number);
    }
    for (gsize p = 0; p < n_products; p++) {
      const XcorrMean *pixels = xcorr_plane_means_get (
          means, channel * n_products + p, first, count, error);

      if (pixels == NULL)
        return FALSE;
      for (gsize i = 0; i < count; i++) {
        words[i * width + 2 + p] =
            encode (pixels[i].weight > 0 ? pixels[i].value : HEALPIX_BLANK);
        words[i * width + 2 + n_products + p] = encode (pixels[i].weight);
      }
    }
    if (!xcorr_disk_file_append (file, words, 4 * width * count, error))
      return FALSE;
  }
  return pad_data (file, 4 * width * sky->n_pixels, error);
}

gboolean
xcorr_sky_fits_write_map (const gchar *path, const XcorrSkyFits *sky,
    XcorrPlaneMeans *means, GError **error)
{
  g_autoptr (XcorrDiskFile) file = xcorr_disk_file_create (path, error);
  g_autoptr (GString) primary = start_primary ();

  add_integer (primary, "BITPIX", 8);
  add_integer (primary, "NAXIS", 0);
  xcorr_fits_add_card (primary, "EXTEND  = %20s", "T");
  if (file == NULL || !write_header (file, primary, error))
    return FALSE;
  for (gsize channel = 0; channel < sky->n_channels; channel++) {
    g_autoptr (GString) header =
        describe_map (sky, channel, g_strv_length ((GStrv) sky->products));

    if (!write_header (file, header, error) ||
        !write_rows (file, sky, means, channel, error))
      return FALSE;
  }
  return TRUE;
}
