#include "elements/formats/catalog/healpix-file.h"

#include <math.h>

#include "elements/formats/catalog/healpix-header.h"
#include "elements/formats/file-error.h"
#include "elements/formats/plain-file.h"

#define CHUNK 16384
/* The value for no data is often rounded to float32. */
#define BAD_VALUE_TOLERANCE 1e-5

typedef struct {
  fitsfile *fits;
  const gchar *path;
  XcorrMapHeader header;
  XcFootprint *footprint;
  gsize room;
  gdouble values[CHUNK];
  LONGLONG pixels[CHUNK];
  gchar flags[CHUNK];
} Map;

static gint
read_column (Map *map, const XcorrMapColumn *column, gint type, gint64 first,
    gint64 count, gpointer null, gpointer data)
{
  gint status = 0;

  return fits_read_col (map->fits, type, column->number,
      first / column->per_row + 1, first % column->per_row + 1, count, null,
      data, &(gint){ 0 }, &status);
}

/* Returns CFITSIO's status. */
static gint
read_chunk (Map *map, gint64 first, gint64 count)
{
  const XcorrMapHeader *header = &map->header;
  const gint type = header->values.type;
  gdouble null = NAN;

  /* In floats, CFITSIO would take an infinity for a null too. */
  const gint status = type == TLOGICAL
      ? read_column (map, &header->values, type, first, count, NULL, map->flags)
      : read_column (map, &header->values, TDOUBLE, first, count,
            type == TFLOAT || type == TDOUBLE ? NULL : &null, map->values);
  for (gint64 i = 0; i < count; i++) {
    map->pixels[i] = header->first_pixel + first + i;
    if (type == TLOGICAL)
      map->values[i] = map->flags[i] == 1;
  }
  return status != 0 || header->pixels.number == 0
      ? status
      : read_column (
            map, &header->pixels, TLONGLONG, first, count, NULL, map->pixels);
}

static gboolean
make_room (Map *map, GError **error)
{
  XcFootprint *footprint = map->footprint;

  if (footprint->count + CHUNK <= map->room)
    return TRUE;
  map->room = 2 * map->room + CHUNK;

  gint64 *pixels = g_try_renew (gint64, footprint->pixels, map->room);
  gdouble *values = g_try_renew (gdouble, footprint->completeness, map->room);
  footprint->pixels = pixels != NULL ? pixels : footprint->pixels;
  footprint->completeness = values != NULL ? values : footprint->completeness;
  return (pixels != NULL && values != NULL) ||
      xcorr_file_fail (error,
          "%s covers more pixels than memory holds; lower its NSIDE",
          map->path);
}

static gboolean
add_pixel (Map *map, gint64 pixel, gdouble value, GError **error)
{
  const gdouble bad = map->header.bad_value;
  const gint64 n_pixels = xc_healpix_n_pixels (map->header.grid);
  XcFootprint *footprint = map->footprint;
  gchar text[G_ASCII_DTOSTR_BUF_SIZE];

  if (value == 0 || isnan (value) ||
      fabs (value - bad) <= BAD_VALUE_TOLERANCE * fabs (bad))
    return TRUE;
  if (value < 0 || isinf (value))
    return xcorr_file_fail (error,
        "pixel %" G_GINT64_FORMAT " of %s holds %s, but a mask needs a "
        "completeness of 0 or more, or UNSEEN",
        pixel, map->path, g_ascii_formatd (text, sizeof text, "%g", value));
  if (pixel < 0 || pixel >= n_pixels)
    return xcorr_file_fail (error,
        "%s lists the pixel %" G_GINT64_FORMAT
        ", but its NSIDE has those from 0 to %" G_GINT64_FORMAT,
        map->path, pixel, n_pixels - 1);
  footprint->pixels[footprint->count] = pixel;
  footprint->completeness[footprint->count++] = value;
  return TRUE;
}

static gboolean
read_pixels (Map *map, GError **error)
{
  for (gint64 first = 0; first < map->header.n_values; first += CHUNK) {
    const gint64 count = MIN (CHUNK, map->header.n_values - first);

    if (!xcorr_fits_check_status (
            read_chunk (map, first, count), map->path, error) ||
        !make_room (map, error))
      return FALSE;
    for (gint64 i = 0; i < count; i++)
      if (!add_pixel (map, map->pixels[i], map->values[i], error))
        return FALSE;
  }
  return map->footprint->count > 0 ||
      xcorr_file_fail (
          error, "no pixel of %s is above 0, so it covers no sky", map->path);
}

static gint
compare_pixels (gconstpointer first, gconstpointer second)
{
  const gint64 a = *(const gint64 *) first;
  const gint64 b = *(const gint64 *) second;

  return (a > b) - (a < b);
}

static gboolean
check_distinct (const XcFootprint *footprint, const gchar *path, GError **error)
{
  const gsize count = footprint->count;
  gsize n_rising = 1;

  while (n_rising < count &&
      footprint->pixels[n_rising] > footprint->pixels[n_rising - 1])
    n_rising++;
  if (n_rising >= count)
    return TRUE;

  g_autofree gint64 *sorted =
      g_memdup2 (footprint->pixels, count * sizeof (gint64));
  qsort (sorted, count, sizeof *sorted, compare_pixels);
  for (gsize i = 1; i < count; i++)
    if (sorted[i] == sorted[i - 1])
      return xcorr_file_fail (error,
          "%s lists the pixel %" G_GINT64_FORMAT " twice; list each once", path,
          sorted[i]);
  return TRUE;
}

gboolean
xcorr_healpix_file_read (const gchar *path, const gchar *column,
    XcFootprint *footprint, GError **error)
{
  g_autofree Map *map = g_new0 (Map, 1);
  g_autoptr (XcorrPlainFile) plain =
      xcorr_plain_file_open (path, "FITS", error);
  gint status = 0;

  if (plain == NULL)
    return FALSE;
  map->path = path;
  map->footprint = footprint;
  xcorr_fits_scope_begin ();
  map->fits =
      xcorr_fits_open_literally (plain->disk, plain->path, &status, error);
  const gboolean is_read = xcorr_fits_check_status (status, path, error) &&
      map->fits != NULL &&
      xcorr_map_header_read (map->fits, path, column, &map->header, error) &&
      read_pixels (map, error);
  if (map->fits != NULL)
    fits_close_file (map->fits, &(gint){ 0 });
  xcorr_fits_scope_end ();

  footprint->grid = map->header.grid;
  footprint->frame = map->header.frame;
  return is_read && check_distinct (footprint, path, error);
}
