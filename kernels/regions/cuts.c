/* Each cut crosses the longest axis of its points, where that parts them best
 * among the places that leave whole shares on both sides. */
#include "kernels/regions/cuts.h"

#include <stdlib.h>

#include "kernels/runtime/keyed-rows.h"

#define AXIS_ITERATIONS 100
/* Points are separate pieces if this much of their extent is empty. Shares may
 * then be a little unequal, so that no region has a part in each piece. */
#define MIN_GAP 0.1
#define SHARE_TOLERANCE 0.1

typedef struct {
  XcContext *context;
  XcPlace *spare;
  size_t n_regions;
  size_t n_finished;
  double share;
} Fit;

typedef struct {
  XcPlace *places;
  size_t n_places;
  XcCut *cut;
  size_t n_regions;
} Node;

/* What goes to the low side. */
typedef struct {
  size_t n_places;
  size_t n_regions;
} Split;

static void
measure_spread (const Node *node, double spread[3][3])
{
  double mean[3] = { 0 };

  for (size_t i = 0; i < node->n_places; i++)
    for (int a = 0; a < 3; a++)
      mean[a] += node->places[i].xyz[a];
  for (int a = 0; a < 3; a++)
    mean[a] /= (double) node->n_places;
  for (size_t i = 0; i < node->n_places; i++)
    for (int a = 0; a < 3; a++)
      for (int b = 0; b < 3; b++)
        spread[a][b] += (node->places[i].xyz[a] - mean[a]) *
            (node->places[i].xyz[b] - mean[b]);
}

static void
find_longest_axis (const Node *node, double axis[3])
{
  /* No lattice lines up with this, so distinct points get distinct heights. */
  static const double askew[3] = { 1, M_SQRT2, M_PI / 2 };
  double spread[3][3] = { { 0 } };

  measure_spread (node, spread);
  memcpy (axis, askew, sizeof askew);
  for (int i = 0; i < AXIS_ITERATIONS; i++) {
    double next[3] = { 0 };

    for (int a = 0; a < 3; a++)
      for (int b = 0; b < 3; b++)
        next[a] += spread[a][b] * axis[b];

    const double length = hypot (next[0], hypot (next[1], next[2]));
    for (int a = 0; isnormal (length) && a < 3; a++)
      axis[a] = next[a] / length;
  }
  for (int a = 0; a < 3; a++)
    axis[a] += 1e-5 * askew[a];
}

static uint64_t
key_of (const void *data, size_t row)
{
  const Node *node = data;

  return xc_key_of_double (xc_cut_height (node->cut, &node->places[row]));
}

static double
height_at (const XcKeyedRows *sorted, size_t i)
{
  return xc_double_of_key (sorted->keys[i]);
}

/* The one with the largest variance between the sides, as k-means would. */
static Split
best_equal_split (const XcKeyedRows *sorted, size_t n_regions)
{
  const size_t count = sorted->count;
  Split best = { 0 };
  double best_score = -1;
  double mean = 0;
  double low_sum = 0;

  for (size_t i = 0; i < count; i++)
    mean += height_at (sorted, i) / (double) count;
  for (size_t i = 0, k = 1; k < n_regions; k++) {
    for (; i < (count * k + n_regions / 2) / n_regions; i++)
      low_sum += height_at (sorted, i) - mean;

    const double score = low_sum * low_sum / (double) (i * (count - i));
    if (k == 1 || score > best_score) {
      best = (Split){ i, k };
      best_score = score;
    }
  }
  return best;
}

static bool
is_fair (const Fit *fit, size_t n_places, size_t n_regions)
{
  const double due = fit->share * (double) n_regions;

  return fabs ((double) n_places - due) <= SHARE_TOLERANCE * due;
}

static void
prefer_gap (
    const Fit *fit, const XcKeyedRows *sorted, size_t n_regions, Split *split)
{
  const size_t count = sorted->count;
  double widest =
      MIN_GAP * (height_at (sorted, count - 1) - height_at (sorted, 0));

  for (size_t i = 1; i < count; i++) {
    const double gap = height_at (sorted, i) - height_at (sorted, i - 1);

    if (gap <= widest)
      continue;

    const size_t n_low = (n_regions * i + count / 2) / count;
    if (is_fair (fit, i, n_low) &&
        is_fair (fit, count - i, n_regions - n_low)) {
      *split = (Split){ i, n_low };
      widest = gap;
    }
  }
}

static size_t
count_distinct (const XcKeyedRows *sorted, size_t first, size_t end)
{
  size_t count = 1;

  for (size_t i = first + 1; i < end; i++)
    count += sorted->keys[i] != sorted->keys[i - 1];
  return count;
}

/* Points on top of each other stay together, and each region needs one. */
static void
avoid_ties (const XcKeyedRows *sorted, size_t n_regions, Split *split)
{
  const size_t wanted = split->n_places;
  const size_t first = xc_keyed_rows_below (sorted, sorted->keys[wanted]);
  const size_t end = xc_keyed_rows_below (sorted, sorted->keys[wanted] + 1);

  split->n_places =
      end == sorted->count || (first > 0 && wanted - first <= end - wanted)
      ? first
      : end;

  const size_t most_low = count_distinct (sorted, 0, split->n_places);
  const size_t most_high =
      count_distinct (sorted, split->n_places, sorted->count);
  split->n_regions = XC_MIN (split->n_regions, most_low);
  if (n_regions - split->n_regions > most_high)
    split->n_regions = n_regions - most_high;
}

static bool
place_cut (
    const Fit *fit, const Node *node, const XcKeyedRows *sorted, Split *split)
{
  if (count_distinct (sorted, 0, sorted->count) < node->n_regions)
    return xc_fail (&fit->context->error, XC_ERROR_INVALID,
        "the catalogue has too few distinct positions for %zu regions; ask "
        "for fewer regions",
        fit->n_regions);

  *split = best_equal_split (sorted, node->n_regions);
  prefer_gap (fit, sorted, node->n_regions, split);
  avoid_ties (sorted, node->n_regions, split);

  const double low = height_at (sorted, split->n_places - 1);
  const double high = height_at (sorted, split->n_places);
  const double middle = low + (high - low) / 2;
  node->cut->height = middle > low ? middle : high;
  node->cut->n_low = split->n_regions;

  for (size_t i = 0; i < node->n_places; i++)
    fit->spare[i] = node->places[sorted->rows[i]];
  memcpy (node->places, fit->spare, node->n_places * sizeof (XcPlace));
  return true;
}

static bool
divide (Fit *fit, Node node)
{
  const double done = (double) fit->n_finished / (double) fit->n_regions;
  XcKeyedRows sorted;
  Split low = { 0 };

  if (node.n_regions == 1) {
    fit->n_finished++;
    return true;
  }

  find_longest_axis (&node, node.cut->normal);
  const bool is_cut =
      xc_keyed_rows_sort (fit->context, (XcSpan){ done, done },
          (XcKeys){ key_of, &node, node.n_places, UINT64_MAX }, &sorted) &&
      place_cut (fit, &node, &sorted, &low);
  xc_keyed_rows_clear (&sorted);
  return is_cut &&
      divide (fit,
          (Node){ node.places, low.n_places, node.cut + 1, low.n_regions }) &&
      divide (fit,
          (Node){ node.places + low.n_places, node.n_places - low.n_places,
              node.cut + low.n_regions, node.n_regions - low.n_regions });
}

bool
xc_cuts_fit (XcContext *context, XcPlace *places, size_t n_places, XcCut *cuts,
    size_t n_regions)
{
  Fit fit = { .context = context,
    .spare = xc_host_alloc (n_places * sizeof *places, &context->error),
    .n_regions = n_regions,
    .share = (double) n_places / (double) n_regions };
  const bool is_done = fit.spare != NULL &&
      divide (&fit, (Node){ places, n_places, cuts, n_regions });

  free (fit.spare);
  return is_done;
}
