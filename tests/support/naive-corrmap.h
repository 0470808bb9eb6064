/* The definition of a correlation map, in two passes over each window, with
 * nothing in common with the product. */
#pragma once

#include <complex.h>
#include <glib.h>

/* glibc defines it only for GCC. */
#ifndef CMPLX
#define CMPLX(re, im) __builtin_complex ((double) (re), (double) (im))
#endif

typedef struct {
  gint n_rows;
  gint n_columns;
  const double complex *a;
  const double complex *b;
  const gboolean *drops_a; /* these three may be NULL */
  const gboolean *drops_b;
  const gdouble *phase;
  gint window[2];
  const gchar *normalize;
} NaiveMap;

typedef struct {
  double complex value;
  gdouble scale; /* what an error is measured against */
  gint count;
} NaiveWindow;

/* Of a around @row, @column, and b that far on by the shifts. */
NaiveWindow naive_corrmap (const NaiveMap *map, gint row, gint column,
    gint row_shift, gint column_shift);
