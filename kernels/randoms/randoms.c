#include "kernels/randoms/randoms.h"

#include <erfa.h>
#include <erfam.h>
#include <stdlib.h>

#include "kernels/randoms/draws.h"
#include "kernels/randoms/shares.h"
#include "kernels/runtime/parallel.h"

#define JOB_ROWS 16384
/* Rows take each step together, so their misses in a large mask overlap. */
#define BATCH XC_REDSHIFTS_BATCH
#define OPERATIONS_PER_ROW 20

struct XcSurvey {
  const XcFootprint *footprint;
  const XcRedshifts *redshifts;
  XcShares shares; /* of the boxes, or of the footprint's pixels */
  XcSkyBox *boxes;
  /* The numbers of redshifts below each box's two ends, or for pixels, below
   * none and all. */
  double (*numbers)[2];
  double frame_axes[3][3]; /* of the pixels' frame, in ICRS */
};

typedef struct {
  const XcRandomRows *rows;
  const double *sides;
  const XcSurvey *survey;
} Work;

static bool
weigh_boxes (XcContext *context, XcSurvey *survey)
{
  size_t count = survey->footprint->count;
  XcSkyBox *boxes = xc_host_alloc (count * sizeof *boxes, &context->error);

  if (boxes == NULL)
    return false;
  memcpy (boxes, survey->footprint->boxes, count * sizeof *boxes);
  for (size_t i = 0; survey->redshifts == NULL && i < count; i++) {
    boxes[i].lo[XC_SKY_REDSHIFT] = 0;
    boxes[i].hi[XC_SKY_REDSHIFT] = 1;
  }
  survey->boxes = xc_sky_boxes_separate (context, boxes, &count);
  free (boxes);
  survey->numbers =
      xc_host_alloc (count * sizeof *survey->numbers, &context->error);
  if (survey->boxes == NULL || survey->numbers == NULL ||
      !xc_shares_reserve (context, &survey->shares, count))
    return false;

  for (size_t i = 0; i < count; i++) {
    const double *lo = survey->boxes[i].lo;
    const double *hi = survey->boxes[i].hi;
    double *numbers = survey->numbers[i];

    survey->shares.starts[i] = (hi[XC_SKY_SIN_DEC] - lo[XC_SKY_SIN_DEC]) *
        (hi[XC_SKY_RA] - lo[XC_SKY_RA]);
    if (survey->redshifts == NULL)
      continue;
    numbers[0] =
        xc_redshifts_number_below (survey->redshifts, lo[XC_SKY_REDSHIFT]);
    numbers[1] =
        xc_redshifts_number_below (survey->redshifts, hi[XC_SKY_REDSHIFT]);
    survey->shares.starts[i] *= fmax (0, numbers[1] - numbers[0]);
  }
  return true;
}

static void
find_frame_axes (XcSkyFrame frame, double axes[3][3])
{
  static const double directions[3][2] = { { 0, 0 }, { M_PI_2, 0 },
    { 0, M_PI_2 } };

  for (int axis = 0; axis < 3; axis++) {
    double ra = directions[axis][0];
    double dec = directions[axis][1];

    if (frame == XC_FRAME_GALACTIC)
      eraG2icrs (ra, dec, &ra, &dec);
    else if (frame == XC_FRAME_ECLIPTIC)
      eraEceq06 (ERFA_DJ00, 0, ra, dec, &ra, &dec);
    eraS2c (ra, dec, axes[axis]);
  }
}

static bool
weigh_pixels (XcContext *context, XcSurvey *survey)
{
  const XcFootprint *footprint = survey->footprint;

  survey->numbers = xc_host_alloc (sizeof *survey->numbers, &context->error);
  if (survey->numbers == NULL ||
      !xc_shares_reserve (context, &survey->shares, footprint->count))
    return false;
  for (size_t i = 0; i < footprint->count; i++)
    survey->shares.starts[i] = footprint->completeness[i];
  if (survey->redshifts != NULL) {
    survey->numbers[0][0] = 0;
    survey->numbers[0][1] =
        xc_redshifts_number_below (survey->redshifts, INFINITY);
  }
  find_frame_axes (footprint->frame, survey->frame_axes);
  return true;
}

XcSurvey *
xc_survey_new (XcContext *context, const XcFootprint *footprint,
    const XcRedshifts *redshifts)
{
  XcSurvey *survey = xc_host_alloc (sizeof *survey, &context->error);

  if (survey == NULL)
    return NULL;
  *survey = (XcSurvey){ .footprint = footprint, .redshifts = redshifts };
  if (footprint->boxes != NULL ? weigh_boxes (context, survey)
                               : weigh_pixels (context, survey)) {
    if (xc_shares_finish (&survey->shares))
      return survey;
    xc_fail (&context->error, XC_ERROR_INVALID, "it covers no sky%s",
        footprint->boxes != NULL && redshifts != NULL
            ? " at the redshifts of n(z)"
            : "");
  }
  xc_survey_free (survey);
  return NULL;
}

void
xc_survey_free (XcSurvey *survey)
{
  if (survey == NULL)
    return;
  xc_shares_clear (&survey->shares);
  free (survey->boxes);
  free (survey->numbers);
  free (survey);
}

static void
draw_in_sky_box (
    const XcSurvey *survey, XcDraws *draws, size_t index, double point[2])
{
  const double *lo = survey->boxes[index].lo;
  const double *hi = survey->boxes[index].hi;

  point[0] = xc_draw_between (draws, lo[XC_SKY_RA], hi[XC_SKY_RA]);
  point[1] = ERFA_DR2D *
      asin (xc_draw_between (draws, lo[XC_SKY_SIN_DEC], hi[XC_SKY_SIN_DEC]));
}

static void
draw_in_pixel (
    const XcSurvey *survey, XcDraws *draws, size_t index, double point[2])
{
  const XcFootprint *footprint = survey->footprint;
  const double north_east = xc_draw (draws);
  const double north_west = xc_draw (draws);
  double longitude, latitude;

  xc_healpix_locate (footprint->grid, footprint->pixels[index], north_east,
      north_west, &longitude, &latitude);
  if (footprint->frame != XC_FRAME_EQUATORIAL) {
    double direction[3], turned[3] = { 0 };

    eraS2c (longitude, latitude, direction);
    for (int axis = 0; axis < 3; axis++)
      for (int i = 0; i < 3; i++)
        turned[i] += direction[axis] * survey->frame_axes[axis][i];
    eraC2s (turned, &longitude, &latitude);
    longitude = eraAnp (longitude);
  }
  point[0] = longitude * ERFA_DR2D < 360 ? longitude * ERFA_DR2D : 0;
  point[1] = latitude * ERFA_DR2D;
}

static void
draw_redshifts (const XcSurvey *survey, XcDraws *draws, const size_t *indices,
    size_t count, double *redshifts)
{
  double numbers[BATCH] = { 0 };

  for (size_t i = 0; i < count; i++) {
    const double *range =
        survey->numbers[survey->boxes != NULL ? indices[i] : 0];

    numbers[i] = xc_draw_between (&draws[i], range[0], range[1]);
  }
  xc_redshifts_at_numbers (survey->redshifts, numbers, count, redshifts);

  /* Rounding must not take a point out of its box. */
  for (size_t i = 0; survey->boxes != NULL && i < count; i++) {
    const XcSkyBox *box = &survey->boxes[indices[i]];

    if (redshifts[i] < box->lo[XC_SKY_REDSHIFT] ||
        redshifts[i] >= box->hi[XC_SKY_REDSHIFT])
      redshifts[i] = box->lo[XC_SKY_REDSHIFT];
  }
}

static void
draw_in_survey (const XcSurvey *survey, XcDraws *draws, size_t count,
    double *const columns[3], size_t first)
{
  double places[BATCH] = { 0 };
  size_t indices[BATCH];

  for (size_t i = 0; i < count; i++)
    places[i] =
        xc_draw_between (&draws[i], 0, xc_shares_total (&survey->shares));
  xc_shares_find (&survey->shares, places, count, indices);
  for (size_t i = 0; i < count; i++)
    __builtin_prefetch (survey->boxes != NULL
            ? (const void *) &survey->boxes[indices[i]]
            : &survey->footprint->pixels[indices[i]]);

  for (size_t i = 0; i < count; i++) {
    double point[2];

    if (survey->boxes != NULL)
      draw_in_sky_box (survey, &draws[i], indices[i], point);
    else
      draw_in_pixel (survey, &draws[i], indices[i], point);
    columns[0][first + i] = point[0];
    columns[1][first + i] = point[1];
  }
  if (survey->redshifts != NULL)
    draw_redshifts (survey, draws, indices, count, columns[2] + first);
}

static void
fill_rows (const void *data, size_t job, void *scratch)
{
  const Work *work = data;
  const XcRandomRows *rows = work->rows;
  const size_t end = XC_MIN ((job + 1) * JOB_ROWS, rows->count);

  for (size_t first = job * JOB_ROWS; first < end; first += BATCH) {
    const size_t count = XC_MIN (BATCH, end - first);
    XcDraws draws[BATCH];

    for (size_t i = 0; i < count; i++)
      draws[i] =
          (XcDraws){ .seed = rows->seed, .row = rows->first + first + i };
    if (work->survey != NULL) {
      draw_in_survey (work->survey, draws, count, rows->columns, first);
      continue;
    }
    for (int axis = 0; axis < 3; axis++)
      for (size_t i = 0; i < count; i++)
        rows->columns[axis][first + i] =
            xc_draw_between (&draws[i], 0, work->sides[axis]);
  }
}

static bool
run (XcContext *context, const Work *work)
{
  return xc_run_jobs (context,
      (XcJobs){ .run = fill_rows,
          .work = work,
          .count = XC_DIV_UP (work->rows->count, JOB_ROWS),
          .n_operations = work->rows->count * OPERATIONS_PER_ROW });
}

bool
xc_randoms_in_box (
    XcContext *context, const double sides[3], const XcRandomRows *rows)
{
  return run (context, &(Work){ .rows = rows, .sides = sides });
}

bool
xc_randoms_in_survey (
    XcContext *context, const XcSurvey *survey, const XcRandomRows *rows)
{
  return run (context, &(Work){ .rows = rows, .survey = survey });
}
