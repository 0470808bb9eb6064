#include "elements/mpi/merge.h"

#include <math.h>
#include <string.h>

#include "kernels/runtime/format.h"
#include "plugin/error.h"

/* FALSE if a sum does not fit. */
typedef gboolean (*AddFunc) (gpointer sums, gconstpointer terms, gsize size);

#define DEFINE_INTEGER_ADD(type) \
  static gboolean add_##type (gpointer sums, gconstpointer terms, gsize size) \
  { \
    gboolean overflows = FALSE; \
\
    for (gsize i = 0; i < size / sizeof (type); i++) \
      overflows |= __builtin_add_overflow ( \
          ((type *) sums)[i], ((const type *) terms)[i], (type *) sums + i); \
    return !overflows; \
  }
#define DEFINE_REAL_ADD(type) \
  static gboolean add_##type (gpointer sums, gconstpointer terms, gsize size) \
  { \
    for (gsize i = 0; i < size / sizeof (type); i++) \
      ((type *) sums)[i] += ((const type *) terms)[i]; \
    return TRUE; \
  }

DEFINE_INTEGER_ADD (guint8)
DEFINE_INTEGER_ADD (gint8)
DEFINE_INTEGER_ADD (guint16)
DEFINE_INTEGER_ADD (gint16)
DEFINE_INTEGER_ADD (guint32)
DEFINE_INTEGER_ADD (gint32)
DEFINE_INTEGER_ADD (guint64)
DEFINE_INTEGER_ADD (gint64)
DEFINE_REAL_ADD (gfloat)
DEFINE_REAL_ADD (gdouble)

/* By the format of one part of a number. */
static const AddFunc adders[XC_N_FORMATS] = {
  [XC_FORMAT_U8] = add_guint8,
  [XC_FORMAT_I8] = add_gint8,
  [XC_FORMAT_U16] = add_guint16,
  [XC_FORMAT_I16] = add_gint16,
  [XC_FORMAT_U32] = add_guint32,
  [XC_FORMAT_I32] = add_gint32,
  [XC_FORMAT_U64] = add_guint64,
  [XC_FORMAT_I64] = add_gint64,
  [XC_FORMAT_F32] = add_gfloat,
  [XC_FORMAT_F64] = add_gdouble,
};

static gboolean
has_axis (const GstXcorrPlane *plane, gint axis)
{
  return axis >= 0 && gst_xcorr_plane_find_axis (plane, (guint) axis) >= 0;
}

static gboolean
is_merged_by (const GstXcorrPlane *plane, gint axis, GstXcorrMerge rule)
{
  return plane->merge == rule && !has_axis (plane, axis);
}

/* The first plane with the rule `best` decides for all of them. */
static gint
find_score (const GstXcorrInfo *info, gint axis)
{
  for (guint i = 0; i < info->n_planes; i++)
    if (is_merged_by (&info->planes[i], axis, GST_XCORR_MERGE_BEST))
      return (gint) i;
  return -1;
}

static gboolean
can_follow (const GstXcorrPlane *plane, const GstXcorrPlane *score)
{
  return (score->format == XC_FORMAT_F32 || score->format == XC_FORMAT_F64) &&
      plane->rank == score->rank &&
      memcmp (plane->axes, score->axes, plane->rank * sizeof *plane->axes) == 0;
}

gboolean
xcorr_merge_check (const GstXcorrInfo *info, gint axis, GError **error)
{
  for (guint i = 0; i < info->n_planes; i++) {
    const GstXcorrPlane *plane = &info->planes[i];

    if (is_merged_by (plane, axis, GST_XCORR_MERGE_SUM) &&
        adders[xc_format_part (plane->format)] == NULL)
      return GST_XCORR_BAD_FORMAT (error,
          "the plane '%s' is %s, which is too narrow to hold a sum; convert it "
          "with arrayconvert",
          plane->name, xc_format_name (plane->format));
    if (is_merged_by (plane, axis, GST_XCORR_MERGE_BEST) &&
        !can_follow (plane, &info->planes[find_score (info, axis)]))
      return GST_XCORR_BAD_FORMAT (error,
          "the plane '%s' has the rule best, so the first such plane, '%s', "
          "must be a score in f32 or f64 with the same axes",
          plane->name, info->planes[find_score (info, axis)].name);
  }
  return TRUE;
}

static void
join (GstXcorrSlab *whole, const GstXcorrSlab *part, guint index, guint axis,
    guint64 offset)
{
  const GstXcorrPlane *plane = &part->info->planes[index];
  const guint position = (guint) gst_xcorr_plane_find_axis (plane, axis);
  gsize n_outer = 1, inner_bytes = xc_format_size (plane->format);

  for (guint k = 0; k < plane->rank; k++)
    if (k != position)
      *(k < position ? &n_outer : &inner_bytes) *=
          gst_xcorr_slab_size_on (part, plane->axes[k]);

  const gsize run = gst_xcorr_slab_size_on (part, axis) * inner_bytes;
  for (gsize i = 0; run > 0 && i < n_outer; i++)
    memcpy ((guint8 *) whole->planes[index] +
            (i * gst_xcorr_slab_size_on (whole, axis) + offset) * inner_bytes,
        (const guint8 *) part->planes[index] + i * run, run);
}

static gdouble
score_at (const GstXcorrSlab *slab, guint plane, gsize index)
{
  return slab->info->planes[plane].format == XC_FORMAT_F32
      ? ((const gfloat *) slab->planes[plane])[index]
      : ((const gdouble *) slab->planes[plane])[index];
}

/* A tie goes to the lower rank, and any number beats a NaN. */
static void
keep_best (
    GstXcorrSlab *whole, const GstXcorrSlab *part, guint score, gint axis)
{
  const GstXcorrInfo *info = part->info;

  for (gsize i = 0; i < gst_xcorr_slab_count (part, score); i++) {
    const gdouble held = score_at (whole, score, i);
    const gdouble offered = score_at (part, score, i);

    if (isnan (offered) || offered <= held)
      continue;
    for (guint k = score; k < info->n_planes; k++) {
      const gsize size = xc_format_size (info->planes[k].format);

      if (is_merged_by (&info->planes[k], axis, GST_XCORR_MERGE_BEST))
        memcpy ((guint8 *) whole->planes[k] + i * size,
            (const guint8 *) part->planes[k] + i * size, size);
    }
  }
}

static gboolean
merge_plane (GstXcorrSlab *whole, const GstXcorrSlab *part, guint index,
    guint rank, GError **error)
{
  const GstXcorrPlane *plane = &part->info->planes[index];
  gpointer held = whole->planes[index];
  gconstpointer offered = part->planes[index];
  const gsize size = part->layout.sizes[index];

  if (rank == 0)
    memcpy (held, offered, size);
  else if (plane->merge == GST_XCORR_MERGE_SUM &&
      !adders[xc_format_part (plane->format)](held, offered, size))
    return GST_XCORR_BAD_FORMAT (error,
        "a sum in the plane '%s' does not fit %s; convert it to a wider format "
        "with arrayconvert",
        plane->name, xc_format_name (plane->format));
  else if (plane->merge == GST_XCORR_MERGE_JOIN &&
      memcmp (held, offered, size) != 0)
    return GST_XCORR_BAD_FORMAT (error,
        "the plane '%s' differs between ranks 0 and %u, and is neither summed "
        "nor divided between them; every rank needs the same line and the same "
        "input",
        plane->name, rank);
  return TRUE;
}

gboolean
xcorr_merge (GstXcorrSlab *whole, const GstXcorrSlab *part, guint rank,
    gint axis, guint64 offset, GError **error)
{
  const GstXcorrInfo *info = part->info;
  const gint score = find_score (info, axis);

  for (guint i = 0; i < info->n_planes; i++)
    if (has_axis (&info->planes[i], axis))
      join (whole, part, i, (guint) axis, offset);
    else if (!merge_plane (whole, part, i, rank, error))
      return FALSE;
  if (rank > 0 && score >= 0)
    keep_best (whole, part, (guint) score, axis);
  return TRUE;
}
