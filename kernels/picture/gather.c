#include "kernels/convert/no-data.h"
#include "kernels/picture/canvas.h"
#include "kernels/runtime/parallel.h"
#include "kernels/runtime/part.h"
#include "kernels/runtime/trig.h"

bool
xc_picture_plan (
    XcContext *context, XcPicture *picture, const XcPictureSettings *settings)
{
  XcPictureSettings *own = &picture->settings;
  size_t size;

  *own = *settings;
  own->no_data = xc_no_data_in (settings->format, settings->no_data);
  if (own->map == XC_COLORMAP_CYCLIC && isnan (own->low)) {
    own->low = -M_PI;
    own->high = M_PI;
  }
  picture->step = XC_DIV_UP (XC_MAX (own->rows, own->columns), own->max_size);
  picture->height = XC_DIV_UP (own->rows, picture->step);
  picture->width = XC_DIV_UP (own->columns, picture->step);
  for (unsigned i = 0; i < XC_N_COLORS; i++)
    picture->colors[i] = xc_colormap_color (own->map, i);

  const size_t n_pixels = picture->height * picture->width;
  if (__builtin_mul_overflow (
          n_pixels * sizeof (XcPixelSum), own->n_canvases, &size))
    size = SIZE_MAX;
  return xc_scratch_reserve (context, &picture->canvases, size) &&
      xc_scratch_reserve (
          context, &picture->sorted, n_pixels * sizeof (double)) &&
      xc_fill (context, picture->canvases.data, 0, size);
}

void
xc_picture_free (XcContext *context, XcPicture *picture)
{
  xc_scratch_free (context, &picture->canvases);
  xc_scratch_free (context, &picture->sorted);
}

/* A line is a row or a column of the piece, whichever it is cut between. */
typedef struct {
  const XcPicture *picture;
  XcPixelSum *sums;
  const uint8_t *samples;
  size_t start;
  size_t end;
  size_t length;
  /* From one line to the next, and along a line. */
  size_t sample_steps[2];
  size_t pixel_steps[2];
} Piece;

XC_ALWAYS_INLINE void
add_sample (const XcPictureSettings *settings, double value, XcPixelSum *pixel)
{
  if (isnan (value) || value == settings->no_data)
    return;
  if (settings->map != XC_COLORMAP_CYCLIC) {
    pixel->sum += value;
    pixel->weight += 1;
  } else if (isfinite (value)) {
    const double turns =
        (value - settings->low) / (settings->high - settings->low);
    float sine;
    float cosine;

    xc_sincos_turns ((float) (turns - rint (turns)), &sine, &cosine);
    pixel->sum += sine;
    pixel->weight += cosine;
  }
}

XC_ALWAYS_INLINE void
add_line (const Piece *piece, XcFormat format, size_t line)
{
  const size_t step = piece->picture->step;
  const size_t size = xc_part_width (format) / 8;
  const uint8_t *samples =
      piece->samples + (line - piece->start) * piece->sample_steps[0] * size;
  XcPixelSum *pixel = piece->sums + line / step * piece->pixel_steps[0];

  for (size_t first = 0; first < piece->length; first += step) {
    XcPixelSum sum = *pixel;

    for (size_t i = first; i < XC_MIN (first + step, piece->length); i++) {
      uint64_t bits = 0;

      memcpy (&bits, samples + i * piece->sample_steps[1] * size, size);
      add_sample (
          &piece->picture->settings, xc_part_to_double (format, bits), &sum);
    }
    *pixel = sum;
    pixel += piece->pixel_steps[1];
  }
}

/* A job takes the lines of one line of pixels. */
static void
add_lines (const void *work, size_t job, void *scratch)
{
  const Piece *piece = work;
  const size_t step = piece->picture->step;
  const size_t first = (piece->start / step + job) * step;
  const size_t end = XC_MIN (first + step, piece->end);

  for (size_t line = XC_MAX (first, piece->start); line < end; line++) {
    switch (piece->picture->settings.format) {
#define ADD_LINE(format) \
  case format: \
    add_line (piece, format, line); \
    break;
      XC_ALL_PARTS (ADD_LINE)
      default:
        break;
    }
  }
}

bool
xc_picture_add (XcContext *context, XcPicture *picture, size_t canvas,
    const void *samples, size_t start, size_t end)
{
  const XcPictureSettings *settings = &picture->settings;
  const size_t across_rows = settings->by_columns ? 1 : 0;
  Piece piece = { .picture = picture,
    .sums = xc_picture_canvas (picture, canvas),
    .samples = samples,
    .start = start,
    .end = end,
    .length = settings->by_columns ? settings->rows : settings->columns,
    .sample_steps = { 1, 1 },
    .pixel_steps = { 1, 1 } };

  piece.sample_steps[across_rows] =
      settings->by_columns ? end - start : settings->columns;
  piece.pixel_steps[across_rows] = picture->width;
  return xc_run_jobs (context,
      (XcJobs){ .run = add_lines,
          .work = &piece,
          .count = XC_DIV_UP (end, picture->step) - start / picture->step,
          .n_operations = (end - start) * piece.length });
}
