/* Columns that lie in binary records of a fixed size. */
#pragma once

#include "elements/formats/catalog/column-readers.h"

typedef enum {
  XCORR_FIELD_NUMBER,
  XCORR_FIELD_LOGICAL, /* FITS's T, F or null */
  XCORR_FIELD_DIGITS,  /* a number in a FITS ASCII table */
  XCORR_FIELD_RUN,     /* not stored: which of `run_ends` the row is before */
} XcorrFieldKind;

/* Row r lies at the byte start + r * stride + offset. */
typedef struct {
  guint64 start;
  guint64 stride;
  guint64 offset;
  XcorrFieldKind kind;
  XcFormat format;
  gboolean is_big_endian;

  /* FITS only. */
  gboolean is_scaled;
  gdouble scale;
  gdouble zero;
  gboolean has_null;
  gint64 null;
  gchar null_text[32];
  guint n_digits;
  guint n_decimals; /* of digits without a point */
} XcorrField;

#define XCORR_MAX_RUNS 6

typedef struct {
  XcorrColumnFile file;
  XcorrDiskFile *disk;
  GArray *fields; /* one for each column */
  guint64 run_ends[XCORR_MAX_RUNS];
} XcorrRecordColumns;

/* Takes the disk file of @source. The caller adds columns and sets n_rows. */
XcorrColumnFile *xcorr_record_columns_new (XcorrColumnSource *source);
/* Adds a column for each of @width numbers side by side. */
void xcorr_record_columns_add (XcorrColumnFile *file, const gchar *name,
    const gchar *unit, guint64 width, XcorrField field);

/* @records starts with the first of @n_rows rows. */
void xcorr_field_decode (const XcorrField *field, const gchar *records,
    gsize n_rows, gdouble *values);
