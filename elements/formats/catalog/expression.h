/* Arithmetic over the columns of a table, through muparser. Each step is one
 * float64 operation, in the order written. A NaN spreads through comparisons
 * too, and only stops where it cannot matter, as in 0 && NaN. */
#pragma once

#include <glib.h>

typedef struct XcorrExpression XcorrExpression;

/* Gives the slot that holds the values of @name, or fails with -1. */
typedef gint (*XcorrNameLookup) (
    const gchar *name, gpointer data, GError **error);

XcorrExpression *xcorr_expression_new (
    const gchar *text, XcorrNameLookup lookup, gpointer data, GError **error);
void xcorr_expression_free (XcorrExpression *expression);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrExpression, xcorr_expression_free)

/* The slots that it reads, as gint. */
const GArray *xcorr_expression_get_inputs (const XcorrExpression *expression);
/* Row r of slot s is values[s * stride + r]. Threads may share an expression.
 */
void xcorr_expression_evaluate (const XcorrExpression *expression,
    const gdouble *values, gsize stride, gsize n_rows, gdouble *results);
