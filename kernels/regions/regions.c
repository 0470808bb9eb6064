#include "kernels/regions/regions.h"

#include <stdlib.h>

#include "kernels/paircount/separation.h"
#include "kernels/regions/cuts.h"
#include "kernels/runtime/parallel.h"
#include "kernels/runtime/random.h"

/* A region's share of the whole catalogue is then right to about 3 per cent,
 * and to 1 per cent for up to 100 regions. */
#define MIN_SAMPLE (1 << 20)
#define MIN_SAMPLE_PER_REGION 1024
#define JOB_ROWS (1 << 16)
#define OPERATIONS_PER_ROW 30

struct XcRegions {
  XcRegionSpec spec;
  XcCut cuts[];
};

typedef struct {
  const XcRegions *regions;
  const XcPoints *points;
  int32_t *labels;
} Labelling;

static XcPlace
place_of (const XcRegionSpec *spec, const XcPoints *points, size_t row)
{
  XcPlace place;
  double *xyz = place.xyz;

  for (int axis = 0; axis < 3; axis++)
    xyz[axis] = points->position[axis][row * points->stride];

  const double length = spec->by_direction
      ? sqrt (xyz[0] * xyz[0] + xyz[1] * xyz[1] + xyz[2] * xyz[2])
      : 0;
  for (int axis = 0; axis < 3; axis++)
    if (length > 0)
      xyz[axis] /= length;
    else if (spec->box[axis] > 0)
      xyz[axis] = xc_wrap_position (xyz[axis], spec->box[axis]);
  return place;
}

/* Cuts the longest side into layers as thick as a cube of one region's volume,
 * so that 8, 27 or 64 regions of a cube are cubes. */
static void
divide_box (XcPlace corner, XcPlace sides, XcCut *cut, size_t n_regions)
{
  int axis = 0;

  if (n_regions == 1)
    return;
  for (int other = 1; other < 3; other++)
    if (sides.xyz[other] > sides.xyz[axis])
      axis = other;

  const double side = sides.xyz[axis];
  const double count = (double) n_regions;
  const double ideal = cbrt (count * (side / sides.xyz[(axis + 1) % 3]) *
      (side / sides.xyz[(axis + 2) % 3]));
  const size_t n_layers = (size_t) fmin (fmax (round (ideal), 2), count);
  const size_t n_low = (n_regions * (n_layers / 2) + n_layers / 2) / n_layers;
  const double low_side = side * (double) n_low / count;

  *cut = (XcCut){ .height = corner.xyz[axis] + low_side, .n_low = n_low };
  cut->normal[axis] = 1;
  sides.xyz[axis] = low_side;
  divide_box (corner, sides, cut + 1, n_low);
  corner.xyz[axis] = cut->height;
  sides.xyz[axis] = side - low_side;
  divide_box (corner, sides, cut + n_low, n_regions - n_low);
}

static bool
fit_to_points (XcContext *context, XcRegions *regions, const XcPoints *points)
{
  const size_t n_regions = regions->spec.n_regions;
  const size_t limit = XC_MAX (MIN_SAMPLE, MIN_SAMPLE_PER_REGION * n_regions);
  const size_t n_places = XC_MIN (points->count, limit);

  if (n_places < n_regions)
    return xc_fail (&context->error, XC_ERROR_INVALID,
        "the catalogue has %zu points, too few for %zu regions; ask for fewer "
        "regions",
        points->count, n_regions);

  XcPlace *places = xc_host_alloc (n_places * sizeof *places, &context->error);
  if (places == NULL)
    return false;
  for (size_t i = 0; i < n_places; i++) {
    /* A fixed step could keep time with a pattern in the order of the rows. */
    const size_t first = i * points->count / n_places;
    const size_t end = (i + 1) * points->count / n_places;
    uint32_t words[4];

    xc_random_words (0, 0, i, words);
    places[i] =
        place_of (&regions->spec, points, first + words[0] % (end - first));
  }

  const bool is_done =
      xc_cuts_fit (context, places, n_places, regions->cuts, n_regions);
  free (places);
  return is_done;
}

XcRegions *
xc_regions_new (
    XcContext *context, const XcRegionSpec *spec, const XcPoints *points)
{
  const double *box = spec->box;

  if (spec->n_regions < 1 || spec->n_regions > XC_PAIR_MAX_REGIONS) {
    xc_fail (&context->error, XC_ERROR_INVALID,
        "%zu regions were asked for, but from 1 to %d are possible",
        spec->n_regions, XC_PAIR_MAX_REGIONS);
    return NULL;
  }

  XcRegions *regions = xc_host_alloc (
      sizeof *regions + spec->n_regions * sizeof (XcCut), &context->error);
  if (regions == NULL)
    return NULL;
  regions->spec = *spec;
  if (!spec->by_direction && box[0] > 0 && box[1] > 0 && box[2] > 0) {
    divide_box ((XcPlace){ { 0 } }, (XcPlace){ { box[0], box[1], box[2] } },
        regions->cuts, spec->n_regions);
  } else if (!fit_to_points (context, regions, points)) {
    free (regions);
    return NULL;
  }
  return regions;
}

void
xc_regions_free (XcRegions *regions)
{
  free (regions);
}

static void
label_rows (const void *work, size_t job, void *scratch)
{
  const Labelling *labelling = work;
  const XcRegions *regions = labelling->regions;
  const size_t end = XC_MIN ((job + 1) * JOB_ROWS, labelling->points->count);

  for (size_t row = job * JOB_ROWS; row < end; row++) {
    const XcPlace place = place_of (&regions->spec, labelling->points, row);
    const XcCut *cut = regions->cuts;
    size_t label = 0;

    /* Without branches, which points in no order would always mispredict. */
    for (size_t n_left = regions->spec.n_regions; n_left > 1;) {
      const bool is_high = xc_cut_height (cut, &place) >= cut->height;
      const size_t n_low = cut->n_low;

      label += xc_select_bits64 (is_high, n_low, 0);
      n_left = xc_select_bits64 (is_high, n_left - n_low, n_low);
      cut += xc_select_bits64 (is_high, n_low, 1);
    }
    labelling->labels[row] = (int32_t) label;
  }
}

bool
xc_regions_label (XcContext *context, const XcRegions *regions,
    const XcPoints *points, int32_t *labels)
{
  return xc_run_jobs (context,
      (XcJobs){ .run = label_rows,
          .work = &(Labelling){ regions, points, labels },
          .count = XC_DIV_UP (points->count, JOB_ROWS),
          .n_operations = points->count * OPERATIONS_PER_ROW });
}
