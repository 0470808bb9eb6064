#include "kernels/randoms/redshifts.h"

#include <stdlib.h>

#include "kernels/randoms/cubic.h"
#include "kernels/randoms/shares.h"
#include "kernels/runtime/keyed-rows.h"

/* The shares are those of the pieces, or without any, of the list. */
struct XcRedshifts {
  XcShares shares;
  XcCubic *pieces;
  XcKeyedRows list;
};

void
xc_redshifts_free (XcRedshifts *redshifts)
{
  if (redshifts == NULL)
    return;
  xc_shares_clear (&redshifts->shares);
  xc_keyed_rows_clear (&redshifts->list);
  free (redshifts->pieces);
  free (redshifts);
}

/* Takes over @parts, whose shares hold their weights if @is_ready. */
static XcRedshifts *
finish (XcContext *context, XcRedshifts parts, bool is_ready)
{
  XcRedshifts *redshifts = NULL;

  if (is_ready && !xc_shares_finish (&parts.shares))
    xc_fail (&context->error, XC_ERROR_INVALID,
        "its numbers or weights need a positive, finite sum");
  else if (is_ready)
    redshifts = xc_host_alloc (sizeof parts, &context->error);

  if (redshifts != NULL) {
    *redshifts = parts;
  } else {
    xc_shares_clear (&parts.shares);
    xc_keyed_rows_clear (&parts.list);
    free (parts.pieces);
  }
  return redshifts;
}

/* Takes over @pieces. */
static XcRedshifts *
new_from_pieces (XcContext *context, XcCubic *pieces, size_t count)
{
  XcRedshifts parts = { .pieces = pieces };
  const bool is_ready = xc_shares_reserve (context, &parts.shares, count);

  for (size_t i = 0; is_ready && i < count; i++)
    parts.shares.starts[i] = xc_cubic_area (&pieces[i], pieces[i].hi);
  return finish (context, parts, is_ready);
}

XcRedshifts *
xc_redshifts_new_spline (
    XcContext *context, const double (*rows)[2], size_t count)
{
  XcCubic *pieces = xc_host_alloc (
      (XC_CUBIC_MAX_PARTS + 1) * count * sizeof *pieces, &context->error);
  size_t n_pieces = 0;

  if (pieces == NULL)
    return NULL;

  XcCubic *spline = pieces + XC_CUBIC_MAX_PARTS * count;
  xc_cubic_spline (rows, count, spline);
  for (size_t i = 0; i + 1 < count; i++)
    n_pieces += xc_cubic_positive_parts (&spline[i], pieces + n_pieces);
  return new_from_pieces (context, pieces, n_pieces);
}

XcRedshifts *
xc_redshifts_new_bins (
    XcContext *context, const double (*rows)[3], size_t count)
{
  XcCubic *pieces = xc_host_alloc (count * sizeof *pieces, &context->error);

  if (pieces == NULL)
    return NULL;
  for (size_t i = 0; i < count; i++)
    pieces[i] = (XcCubic){ rows[i][0], rows[i][1],
      { rows[i][2] / (rows[i][1] - rows[i][0]) } };
  return new_from_pieces (context, pieces, count);
}

static uint64_t
key_of (const void *values, size_t row)
{
  return xc_key_of_double (((const double *) values)[row]);
}

XcRedshifts *
xc_redshifts_new_list (XcContext *context, const double *values,
    const double *weights, size_t count)
{
  XcRedshifts parts = { 0 };
  const bool is_ready =
      xc_keyed_rows_sort (context, (XcSpan){ 0, 1 },
          (XcKeys){ key_of, values, count, UINT64_MAX }, &parts.list) &&
      xc_shares_reserve (context, &parts.shares, count);

  for (size_t i = 0; is_ready && i < count; i++)
    parts.shares.starts[i] = weights != NULL ? weights[parts.list.rows[i]] : 1;
  return finish (context, parts, is_ready);
}

double
xc_redshifts_number_below (const XcRedshifts *redshifts, double z)
{
  const XcShares *shares = &redshifts->shares;
  const XcCubic *pieces = redshifts->pieces;
  size_t n_whole = 0;

  if (pieces == NULL)
    return shares
        ->starts[xc_keyed_rows_below (&redshifts->list, xc_key_of_double (z))];

  for (size_t end = shares->count; n_whole < end;) {
    const size_t middle = (n_whole + end) / 2;

    if (pieces[middle].hi <= z)
      n_whole = middle + 1;
    else
      end = middle;
  }
  if (n_whole == shares->count || z <= pieces[n_whole].lo)
    return shares->starts[n_whole];
  return fmin (shares->starts[n_whole] + xc_cubic_area (&pieces[n_whole], z),
      shares->starts[n_whole + 1]);
}

void
xc_redshifts_at_numbers (const XcRedshifts *redshifts, const double *numbers,
    size_t count, double *values)
{
  size_t items[XC_REDSHIFTS_BATCH];

  xc_shares_find (&redshifts->shares, numbers, count, items);
  for (size_t i = 0; i < count; i++)
    values[i] = redshifts->pieces == NULL
        ? xc_double_of_key (redshifts->list.keys[items[i]])
        : xc_cubic_place_of_area (&redshifts->pieces[items[i]],
              numbers[i] - redshifts->shares.starts[items[i]]);
}
