#include "tests/support/naive-corrmap.h"

#include <math.h>

typedef struct {
  long double complex a;
  long double complex b;
} Pair;

static gboolean
is_inside (const NaiveMap *map, gint row, gint column)
{
  return row >= 0 && row < map->n_rows && column >= 0 &&
      column < map->n_columns;
}

static gint
collect (
    const NaiveMap *map, const gint *centre, const gint *shift, Pair *pairs)
{
  const gint top = centre[0] - map->window[0] / 2;
  const gint left = centre[1] - map->window[1] / 2;
  gint count = 0;

  for (gint r = MAX (top, 0); r < MIN (top + map->window[0], map->n_rows); r++)
    for (gint c = MAX (left, 0);
         c < MIN (left + map->window[1], map->n_columns); c++) {
      const gint i = r * map->n_columns + c;
      const gint j = i + shift[0] * map->n_columns + shift[1];

      if (!is_inside (map, r + shift[0], c + shift[1]) ||
          (map->drops_a != NULL && map->drops_a[i]) ||
          (map->drops_b != NULL && map->drops_b[j]))
        continue;
      pairs[count] = (Pair){ map->a[i], map->b[j] };
      if (map->phase != NULL)
        pairs[count].a *= CMPLX (cos (map->phase[i]), -sin (map->phase[i]));
      count++;
    }
  return count;
}

static void
subtract_means (Pair *pairs, gint count)
{
  Pair sum = { 0, 0 };

  for (gint k = 0; k < count; k++) {
    sum.a += pairs[k].a;
    sum.b += pairs[k].b;
  }
  for (gint k = 0; k < count; k++) {
    pairs[k].a -= sum.a / count;
    pairs[k].b -= sum.b / count;
  }
}

static long double
power (long double complex value)
{
  return creall (value) * creall (value) + cimagl (value) * cimagl (value);
}

NaiveWindow
naive_corrmap (const NaiveMap *map, gint row, gint column, gint row_shift,
    gint column_shift)
{
  g_autofree Pair *pairs = g_new (Pair,
      (gsize) MIN (map->window[0], map->n_rows) *
          MIN (map->window[1], map->n_columns));
  const gint count = collect (map, (const gint[]){ row, column },
      (const gint[]){ row_shift, column_shift }, pairs);
  long double complex product = 0;
  long double a_energy = 0;
  long double b_energy = 0;

  if (g_str_equal (map->normalize, "zncc"))
    subtract_means (pairs, count);
  for (gint k = 0; k < count; k++) {
    product += pairs[k].a * conjl (pairs[k].b);
    a_energy += power (pairs[k].a);
    b_energy += power (pairs[k].b);
  }

  const long double norm = sqrtl (a_energy * b_energy);
  if (g_str_equal (map->normalize, "none"))
    return (NaiveWindow){ (double complex) product, (gdouble) norm, count };
  return (NaiveWindow){ norm == 0 ? 0 : (double complex) (product / norm), 1,
    count };
}
