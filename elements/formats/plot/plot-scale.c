#include "elements/formats/plot/plot-scale.h"

#include <math.h>
#include <string.h>

/* Differences and quotients of numbers within these stay finite. */
#define LARGEST 1e300
#define SMALLEST 1e-300
/* Puts the knee as far from 0 as from ten times itself. */
#define KNEE_FACTOR 5
#define SLACK 1e-9

static gdouble
stretch (const XcorrScale *scale, gdouble value)
{
  value = CLAMP (value, -LARGEST, LARGEST);
  if (scale->kind == XCORR_SCALE_LOG)
    return value > 0 ? log (value) : -LARGEST;
  return scale->kind == XCORR_SCALE_SYMLOG
      ? asinh (CLAMP (KNEE_FACTOR * value / scale->knee, -LARGEST, LARGEST))
      : value;
}

static gdouble
unstretch (const XcorrScale *scale, gdouble place)
{
  if (scale->kind == XCORR_SCALE_LOG)
    return CLAMP (exp (place), SMALLEST, LARGEST);
  if (scale->kind == XCORR_SCALE_SYMLOG)
    place = sinh (place) * scale->knee / KNEE_FACTOR;
  return CLAMP (place, -LARGEST, LARGEST);
}

gdouble
xcorr_scale_fraction (const XcorrScale *scale, gdouble value)
{
  const gdouble start = stretch (scale, scale->low);
  const gdouble fraction =
      (stretch (scale, value) - start) / (stretch (scale, scale->high) - start);

  /* Cairo's coordinates have 24 bits. */
  return CLAMP (scale->is_reversed ? 1 - fraction : fraction, -100, 100);
}

void
xcorr_scale_widen (XcorrScale *scale, gdouble margin)
{
  const gboolean is_log = scale->kind == XCORR_SCALE_LOG;
  const gdouble start =
      stretch (scale, is_log ? MAX (scale->low, SMALLEST) : scale->low);
  const gdouble end =
      stretch (scale, is_log ? MAX (scale->high, SMALLEST) : scale->high);
  const gdouble size = is_log ? 1 : MAX (fabs (start), fabs (end));
  gdouble extra = margin * (end - start);

  if (end - start <= MAX (1e-12 * size, SMALLEST))
    extra = size > SMALLEST && !is_log ? size / 10 : 1;
  if (extra > 0) {
    scale->low = unstretch (scale, start - extra);
    scale->high = unstretch (scale, end + extra);
  }
  scale->low = MAX (scale->low, is_log ? SMALLEST : -LARGEST);
  scale->high = MIN (scale->high, LARGEST);
}

gchar *
xcorr_power_to_string (const gchar *base, gdouble exponent)
{
  static const gchar *const raised[] = { "⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷",
    "⁸", "⁹" };
  GString *text = g_string_new (base);
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];

  g_ascii_formatd (digits, sizeof digits, "%g", exponent);
  if (digits[strspn (digits, "-" G_CSET_DIGITS)] != '\0')
    g_string_append_printf (text, "^%s", digits);
  else
    for (const gchar *c = digits; exponent != 1 && *c != '\0'; c++)
      g_string_append (text, *c == '-' ? "⁻" : raised[*c - '0']);
  return g_string_free (text, FALSE);
}

/* Such as "−0.25", "10⁴" or "2.5×10⁶", good to the power of ten @last. */
static void
write_label (XcorrTick *tick, gdouble value, gint last, gboolean as_power)
{
  const gint exponent =
      as_power && value != 0 ? (gint) floor (log10 (fabs (value)) + SLACK) : 0;
  const gint n_decimals = value != 0 || !as_power ? exponent - last : 0;
  g_autofree gchar *pattern =
      g_strdup_printf ("%%.%df", CLAMP (n_decimals, 0, 17));
  g_autofree gchar *power = xcorr_power_to_string ("10", exponent);
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE];

  g_ascii_formatd (
      digits, sizeof digits, pattern, fabs (value) / pow (10, exponent));

  const gboolean is_one = g_str_equal (digits, "1");
  g_snprintf (tick->label, sizeof tick->label, "%s%s%s%s", value < 0 ? "−" : "",
      exponent != 0 && is_one ? "" : digits,
      exponent != 0 && !is_one ? "×" : "", exponent != 0 ? power : "");
}

/* Returns the tick, or NULL if @value is off the scale. */
static XcorrTick *
add_tick (
    GArray *ticks, const XcorrScale *scale, gdouble value, gboolean is_major)
{
  const XcorrTick tick = { xcorr_scale_fraction (scale, value), is_major, "" };

  if (!(fabs (tick.fraction - 0.5) <= 0.5 + SLACK) || fabs (value) > LARGEST)
    return NULL;
  g_array_append_val (ticks, tick);
  return &g_array_index (ticks, XcorrTick, ticks->len - 1);
}

static void
add_even_ticks (GArray *ticks, const XcorrScale *scale, guint n_labels)
{
  const gdouble size = MAX (fabs (scale->low), fabs (scale->high));
  const gdouble rough =
      MAX ((scale->high - scale->low) / n_labels, scale->is_counting ? 1 : 0);
  const gint last = (gint) floor (log10 (rough * M_SQRT2));
  const gdouble units = rough / pow (10, last);
  const gint multiple = 1 + (units > M_SQRT2) + 3 * (units > sqrt (10));
  const gdouble major = multiple * pow (10, last);
  gint n_parts = multiple == 2 ? 4 : 5;

  if (scale->is_counting && major < 10)
    n_parts = (gint) major;
  for (gint64 i = (gint64) floor (scale->low / major * n_parts);
       i <= (gint64) ceil (scale->high / major * n_parts); i++) {
    const gdouble value = (gdouble) i / n_parts * major;
    XcorrTick *tick = add_tick (ticks, scale, value, i % n_parts == 0);

    if (tick != NULL && tick->is_major)
      write_label (tick, value, last, size >= 1e5 || size < 1e-3);
  }
}

/* Of the numbers on the side of 0 that @sign gives, from 10^@first up. */
static void
add_decades (GArray *ticks, const XcorrScale *scale, gint sign, gint first,
    gdouble n_decades, guint n_labels)
{
  const gdouble size = MAX (fabs (scale->low), fabs (scale->high));
  const gint stride = (gint) ceil (n_decades / (n_labels + 2));
  const gboolean has_room = n_decades * 2.5 < n_labels;
  const gboolean as_power = size >= 1e4 || first < -3;

  for (gint exponent = first; exponent <= (gint) ceil (log10 (size));
       exponent++)
    for (gint digit = 1; digit < (stride == 1 ? 10 : 2); digit++) {
      const gdouble value = sign * digit * pow (10, exponent);
      const gboolean is_major = digit == 1 && exponent % stride == 0;
      XcorrTick *tick = add_tick (ticks, scale, value, is_major);
      /* It would crowd the label of 0. */
      const gboolean is_near_zero =
          scale->kind == XCORR_SCALE_SYMLOG && exponent + 1 < first + stride;

      if (tick != NULL && !is_near_zero &&
          (is_major || (has_room && (digit == 2 || digit == 5))))
        write_label (tick, value, exponent, as_power);
    }
}

GArray *
xcorr_scale_ticks (const XcorrScale *scale, guint n_labels)
{
  GArray *ticks = g_array_new (FALSE, FALSE, sizeof (XcorrTick));
  const gdouble n_decades =
      (stretch (scale, scale->high) - stretch (scale, scale->low)) / M_LN10;

  n_labels = MAX (n_labels, 2);
  if (scale->kind == XCORR_SCALE_LINEAR || n_decades < 0.8 ||
      (scale->kind == XCORR_SCALE_SYMLOG &&
          MAX (-scale->low, scale->high) < scale->knee)) {
    add_even_ticks (ticks, scale, n_labels);
  } else if (scale->kind == XCORR_SCALE_LOG) {
    add_decades (ticks, scale, 1, (gint) floor (log10 (scale->low)), n_decades,
        n_labels);
  } else {
    XcorrTick *zero = add_tick (ticks, scale, 0, TRUE);

    if (zero != NULL)
      write_label (zero, 0, 0, FALSE);
    for (gint sign = -1; sign <= 1; sign += 2)
      add_decades (ticks, scale, sign, (gint) lround (log10 (scale->knee)),
          n_decades, n_labels);
  }
  return ticks;
}
