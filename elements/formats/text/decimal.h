/* Decimal numbers as text: correctly rounded, and the same in every locale. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Reads all of the text from @start to @end as one number, nan or inf. @mark is
 * the decimal point or comma. Fortran's exponents are understood. */
gboolean xcorr_decimal_parse (
    const gchar *start, const gchar *end, gchar mark, gdouble *value);

G_END_DECLS
