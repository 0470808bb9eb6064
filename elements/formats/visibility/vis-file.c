#include "elements/formats/visibility/vis-file.h"

#include <math.h>
#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/plain-file.h"
#include "elements/formats/visibility/uvfits-reader.h"
#include "elements/formats/visibility/uvh5-reader.h"

static const struct {
  const gchar *name;
  gint32 number;
} products[XCORR_VIS_MAX_PRODUCTS] = { { "I", 1 }, { "Q", 2 }, { "U", 3 },
  { "V", 4 }, { "RR", -1 }, { "LL", -2 }, { "RL", -3 }, { "LR", -4 },
  { "XX", -5 }, { "YY", -6 }, { "XY", -7 }, { "YX", -8 } };

gint32
xcorr_vis_product_number (const gchar *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (products); i++)
    if (g_ascii_strcasecmp (name, products[i].name) == 0)
      return products[i].number;
  return 0;
}

const gchar *
xcorr_vis_product_name (gint32 number)
{
  for (gsize i = 0; i < G_N_ELEMENTS (products); i++)
    if (products[i].number == number)
      return products[i].name;
  return NULL;
}

gboolean
xcorr_vis_product_is_real (gint32 number)
{
  const gchar *name = xcorr_vis_product_name (number);

  return name != NULL && (name[1] == '\0' || name[0] == name[1]);
}

void
xcorr_vis_file_note_feed (XcorrVisFile *self, gboolean is_first_antenna,
    const gchar *feed, gdouble angle)
{
  const gdouble tolerance = 1e-3;

  if (feed == NULL || g_ascii_strcasecmp (feed, "x") != 0)
    return;
  self->has_x_east |= is_first_antenna && fabs (cos (angle)) < tolerance;
  self->has_turned_feeds |=
      fabs (self->has_x_east ? cos (angle) : sin (angle)) >= tolerance;
}

gint32
xcorr_vis_whole_number (gdouble number)
{
  return fabs (number) < G_MAXINT32 ? (gint32) lround (number) : -1;
}

static void
clear_antenna (gpointer antenna)
{
  g_free (((XcorrVisAntenna *) antenna)->name);
}

static void
clear_source (gpointer source)
{
  g_free (((XcorrVisSource *) source)->name);
  g_free (((XcorrVisSource *) source)->obstacle);
}

gpointer
xcorr_vis_file_new (gsize size, XcorrDiskFile *disk)
{
  XcorrVisFile *self = g_malloc0 (size);

  self->disk = disk;
  self->dut1_s = NAN;
  self->antennas = g_array_new (FALSE, TRUE, sizeof (XcorrVisAntenna));
  self->sources = g_array_new (FALSE, TRUE, sizeof (XcorrVisSource));
  g_array_set_clear_func (self->antennas, clear_antenna);
  g_array_set_clear_func (self->sources, clear_source);
  return self;
}

void
xcorr_vis_file_free (XcorrVisFile *self)
{
  self->close (self);
  xcorr_disk_file_free (self->disk);
  g_free (self->telescope_name);
  g_free (self->instrument);
  g_free (self->units);
  g_array_unref (self->antennas);
  g_array_unref (self->sources);
  g_free (self->frequencies);
  g_free (self->widths);
  g_free (self);
}

gboolean
xcorr_vis_file_set_shape (XcorrVisFile *self, guint64 n_rows,
    guint64 n_channels, guint64 n_products, GError **error)
{
  if (n_rows == 0 || n_channels == 0 || n_channels > XCORR_VIS_MAX_CHANNELS ||
      n_products == 0 || n_products > XCORR_VIS_MAX_PRODUCTS)
    return xcorr_file_fail (error,
        "%s has %" G_GUINT64_FORMAT " rows of %" G_GUINT64_FORMAT
        " channels and %" G_GUINT64_FORMAT
        " products, but it needs a row, 1 to %d channels and 1 to %d products",
        self->disk->name, n_rows, n_channels, n_products,
        XCORR_VIS_MAX_CHANNELS, XCORR_VIS_MAX_PRODUCTS);
  self->n_rows = n_rows;
  self->n_channels = n_channels;
  self->n_products = n_products;
  self->frequencies = g_new0 (gdouble, n_channels);
  self->widths = g_new0 (gdouble, n_channels);
  return TRUE;
}

void
xcorr_vis_source_set_frame (
    XcorrVisSource *source, const gchar *frame, gdouble epoch)
{
  const gboolean is_icrs = frame && g_ascii_strcasecmp (frame, "icrs") == 0;
  const gboolean is_fk5 = !frame || g_ascii_strcasecmp (frame, "fk5") == 0;

  source->is_phased = TRUE;
  if (!is_icrs && !(is_fk5 && (isnan (epoch) || epoch == 2000)))
    source->obstacle = g_strdup_printf (
        "in the %s frame of %g", frame != NULL ? frame : "equatorial", epoch);
}

static gboolean
check_axes (const XcorrVisFile *self, GError **error)
{
  for (gsize i = 0; i < self->n_products; i++)
    if (xcorr_vis_product_name (self->products[i]) == NULL)
      return xcorr_file_fail (error,
          "%s has the polarisation code %d, but the codes are -8 to -1 and 1 "
          "to 4",
          self->disk->name, self->products[i]);
  for (gsize i = 0; i < self->n_channels; i++)
    if (!(self->frequencies[i] >= 0 && self->widths[i] != 0 &&
            isfinite (self->frequencies[i] + self->widths[i])))
      return xcorr_file_fail (error,
          "channel %zu of %s is at %g Hz and %g Hz wide, but it needs a sky "
          "frequency and a width",
          i, self->disk->name, self->frequencies[i], self->widths[i]);
  return TRUE;
}

XcorrVisFile *
xcorr_vis_file_open (const gchar *path, GError **error)
{
  g_autoptr (XcorrPlainFile) plain =
      xcorr_plain_file_open (path, "FITS or HDF5", error);
  gchar start[8];

  if (plain == NULL ||
      !xcorr_disk_file_read (plain->disk, 0, start, sizeof start, error))
    return NULL;

  g_autoptr (XcorrVisFile) self = memcmp (start, "SIMPLE  ", sizeof start) == 0
      ? xcorr_uvfits_open (plain->path, g_steal_pointer (&plain->disk), error)
      : xcorr_uvh5_open (plain->path, g_steal_pointer (&plain->disk), error);
  return self != NULL && check_axes (self, error) ? g_steal_pointer (&self)
                                                  : NULL;
}
