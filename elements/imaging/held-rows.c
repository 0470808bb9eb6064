#include "elements/imaging/held-rows.h"

static bool
copy (XcContext *context, void *to, const void *from, size_t size)
{
  return xc_copy_rows (context, &(XcRows){ to, size, from, size, size, 1 });
}

static bool
append (XcContext *context, XcScratch *plane, size_t used, const void *more,
    size_t size)
{
  if (used + size > plane->size) {
    XcScratch larger = { 0 };
    const bool is_moved =
        xc_scratch_reserve (context, &larger, used + used / 2 + size) &&
        copy (context, larger.data, plane->data, used);

    xc_scratch_free (context, plane);
    *plane = larger;
    if (!is_moved)
      return false;
  }
  return copy (context, (char *) plane->data + used, more, size);
}

bool
xcorr_held_rows_add (
    XcorrHeldRows *held, XcContext *context, const XcVisibilities *more)
{
  const size_t n_values = more->n_channels * more->n_products;
  const size_t n_held = held->rows.n_rows;
  const struct {
    const void *from;
    size_t row_bytes;
  } planes[XCORR_HELD_PLANES] = {
    { more->data, n_values * 2 * sizeof *more->data },
    { more->weights, n_values * sizeof *more->weights },
    { more->flags, n_values * sizeof *more->flags },
    { more->antennas, 2 * sizeof *more->antennas },
    { more->time, sizeof *more->time },
    { more->duration, sizeof *more->duration },
    { more->uvw, 3 * sizeof *more->uvw },
  };

  for (size_t i = 0; i < XCORR_HELD_PLANES; i++) {
    if (!append (context, &held->planes[i], n_held * planes[i].row_bytes,
            planes[i].from, more->n_rows * planes[i].row_bytes))
      return false;
    held->n_bytes += more->n_rows * planes[i].row_bytes;
  }

  held->n_arrays++;
  held->rows = *more;
  held->rows.n_rows += n_held;
  held->rows.data = held->planes[0].data;
  held->rows.weights = held->planes[1].data;
  held->rows.flags = held->planes[2].data;
  held->rows.antennas = held->planes[3].data;
  held->rows.time = held->planes[4].data;
  held->rows.duration = held->planes[5].data;
  held->rows.uvw = held->planes[6].data;
  return true;
}

void
xcorr_held_rows_forget (XcorrHeldRows *held)
{
  held->rows.n_rows = held->n_arrays = held->n_bytes = 0;
}

void
xcorr_held_rows_clear (XcorrHeldRows *held, XcContext *context)
{
  for (size_t i = 0; i < XCORR_HELD_PLANES; i++)
    xc_scratch_free (context, &held->planes[i]);
  xcorr_held_rows_forget (held);
}
