#include <math.h>

#include "kernels/picture/canvas.h"
#include "kernels/runtime/parallel.h"

#define MARK_COLOR 0xffff3020U

typedef struct {
  double low;
  double high;
} Range;

typedef struct {
  const XcPicture *picture;
  XcPixelSum *sums;
  Range range;
  XcPixels pixels;
} Painting;

/* A value on the scale that colours are spread over. */
static double
level_of (const XcPictureSettings *settings, double value)
{
  if (!settings->logarithmic || isnan (value))
    return value;
  return value > 0 ? log (value) : -INFINITY;
}

/* NaN for an empty pixel. */
static double
pixel_level (const XcPictureSettings *settings, XcPixelSum pixel)
{
  return level_of (settings, pixel.sum / pixel.weight);
}

static void
swap (double *a, double *b)
{
  const double kept = *a;

  *a = *b;
  *b = kept;
}

/* The value that sorting would put at @rank. It reorders @values. */
static double
find_ranked (double *values, size_t count, size_t rank)
{
  uint64_t random = 1;

  for (size_t first = 0, end = count; end - first > 1;) {
    /* A fixed position would meet its worst case in some regular pattern. */
    random = random * 6364136223846793005U + 1442695040888963407U;
    const double pivot = values[first + (random >> 16) % (end - first)];
    size_t less_end = first;
    size_t greater_start = end;

    for (size_t i = first; i < greater_start;) {
      if (values[i] > pivot)
        swap (&values[i], &values[--greater_start]);
      else if (values[i] < pivot)
        swap (&values[i++], &values[less_end++]);
      else
        i++;
    }
    if (rank < less_end)
      end = less_end;
    else if (rank >= greater_start)
      first = greater_start;
    else
      break;
  }
  return values[rank];
}

static Range
fill_in_range (Range range, double *levels, size_t count, size_t n_clipped)
{
  if (isnan (range.low))
    range.low = find_ranked (levels, count, n_clipped);
  if (isnan (range.high))
    range.high = find_ranked (levels, count, count - 1 - n_clipped);
  return range;
}

static Range
choose_range (const XcPicture *picture, const XcPixelSum *sums)
{
  const XcPictureSettings *settings = &picture->settings;
  const Range fixed = { level_of (settings, settings->low),
    level_of (settings, settings->high) };
  double *levels = picture->sorted.data;
  size_t count = 0;

  if (!isnan (fixed.low) && !isnan (fixed.high))
    return fixed;
  for (size_t i = 0; i < picture->height * picture->width; i++) {
    levels[count] = pixel_level (settings, sums[i]);
    count += isfinite (levels[count]) ? 1 : 0;
  }
  if (count == 0)
    return (Range){ 0, 0 };

  Range range = fill_in_range (fixed, levels, count,
      (size_t) (settings->clip_fraction * (double) count));
  /* A few points on a flat background are the picture, not outliers. */
  if (range.low >= range.high)
    range = fill_in_range (fixed, levels, count, 0);

  if (settings->map == XC_COLORMAP_DIVERGING && isnan (fixed.low) &&
      isnan (fixed.high)) {
    range.high = fmax (fabs (range.low), fabs (range.high));
    range.low = -range.high;
  }
  /* All the data may lie beyond the one end that is fixed. */
  if (range.low > range.high)
    range.low = range.high = isnan (fixed.low) ? fixed.high : fixed.low;
  return range;
}

/* From 0 to 1 within the range, or NaN. */
static double
position_of (const Painting *painting, XcPixelSum pixel)
{
  const XcPictureSettings *settings = &painting->picture->settings;
  const Range range = painting->range;

  if (settings->map == XC_COLORMAP_CYCLIC) {
    const double turns = atan2 (pixel.sum, pixel.weight) / (2 * M_PI);

    return pixel.sum == 0 && pixel.weight == 0 ? NAN : turns - floor (turns);
  }

  const double level = pixel_level (settings, pixel);
  if (level == range.low && level == range.high)
    return 0.5;
  /* Halves cannot overflow when they are subtracted. */
  return (level / 2 - range.low / 2) / (range.high / 2 - range.low / 2);
}

static void
set_color (XcPixels pixels, uint8_t *pixel, uint32_t color)
{
  static const unsigned shifts[] = { 16, 8, 0, 24 };

  for (unsigned k = 0; k < XC_MIN (pixels.pixel_bytes, 4); k++)
    pixel[pixels.offsets[k]] = (uint8_t) (color >> shifts[k]);
}

static void
paint_row (const void *work, size_t row, void *scratch)
{
  const Painting *painting = work;
  const XcPicture *picture = painting->picture;
  const XcPixels pixels = painting->pixels;
  XcPixelSum *sums = painting->sums + row * picture->width;
  uint8_t *to = pixels.data + row * pixels.row_bytes;

  for (size_t i = 0; i < picture->width; i++, to += pixels.pixel_bytes) {
    const double index = position_of (painting, sums[i]) * XC_N_COLORS;
    const uint32_t color = isnan (index)
        ? picture->settings.no_data_color
        : picture
              ->colors[(unsigned) XC_MIN (XC_MAX (index, 0), XC_N_COLORS - 1)];

    set_color (pixels, to, color);
    sums[i] = (XcPixelSum){ 0 };
  }
}

bool
xc_picture_paint (
    XcContext *context, XcPicture *picture, size_t canvas, XcPixels pixels)
{
  XcPixelSum *sums = xc_picture_canvas (picture, canvas);
  const Painting painting = { picture, sums, choose_range (picture, sums),
    pixels };

  return xc_run_jobs (context,
      (XcJobs){ .run = paint_row,
          .work = &painting,
          .count = picture->height,
          .n_operations = picture->height * picture->width });
}

static size_t
clamp_index (double index, size_t size)
{
  return (size_t) fmin (fmax (index, 0), (double) size);
}

void
xc_picture_mark (const XcPicture *picture, XcPixels pixels, double row,
    double column, double radius)
{
  const double step = (double) picture->step;
  const double y = (row + 0.5) / step - 0.5;
  const double x = (column + 0.5) / step - 0.5;
  /* Large pictures are viewed smaller, so their rings are thicker. */
  const double half_width =
      fmax (0.75, (double) XC_MAX (picture->height, picture->width) / 1400);
  const double reach = radius / step + half_width;

  for (size_t i = clamp_index (y - reach, picture->height);
       i < clamp_index (y + reach + 1, picture->height); i++)
    for (size_t j = clamp_index (x - reach, picture->width);
         j < clamp_index (x + reach + 1, picture->width); j++)
      if (fabs (hypot ((double) i - y, (double) j - x) - radius / step) <
          half_width)
        set_color (pixels,
            pixels.data + i * pixels.row_bytes + j * pixels.pixel_bytes,
            MARK_COLOR);
}
