/* The definition of a visibility, with nothing in common with the product. */
#pragma once

#include <glib.h>

typedef struct {
  const gchar *format;
  gsize n_antennas;
  gsize n_channels;
  gsize n_samples;
  gsize n_pols;
  const guint8 *data;  /* [ant][chan][time][pol] */
  const guint8 *valid; /* [ant][mask channel][time], or NULL */
  gsize n_mask_channels;
} NaiveVoltages;

/* An x86 long double holds every 64-bit integer, so integer sums are exact. */
typedef struct {
  long double re;
  long double im;
  long double
      magnitude; /* the sum of the products' sizes, to judge errors by */
  gsize n_valid;
} NaiveSum;

gsize naive_number_bytes (const gchar *format);
/* The sum of a conj(b) over [@start, @end), where an input is numbered
 * antenna * n_pols + pol. */
NaiveSum naive_correlate (const NaiveVoltages *voltages, gsize channel, gsize a,
    gsize b, gsize start, gsize end);
