#include "plugin/ranks/group.h"

#include <string.h>

#include "plugin/error.h"
#include "plugin/ranks/job.h"
#include "plugin/ranks/lineup.h"
#include "plugin/ranks/ranks.h"

struct GstXcorrGroup {
  XcorrJob *job; /* or NULL */
  gchar *link;
  guint rank, size;
};

/* Puts what @rank has sent into rank 0's @result. */
typedef void (*Combine) (
    gpointer result, gconstpointer sent, gsize size, guint rank);

gboolean
gst_xcorr_group_is_follower (GstElement *element)
{
  g_autoptr (XcorrJob) job = xcorr_job_find (element);

  return job != NULL && xcorr_job_get_rank (job) > 0;
}

GstXcorrGroup *
gst_xcorr_group_join (GstElement *element, GError **error)
{
  GstXcorrGroup group = { .size = 1 };

  if (xcorr_ranks_may_be_several ()) {
    group.job = xcorr_job_enter (element, error);
    if (group.job == NULL)
      return NULL;
    group.link = xcorr_lineup_name (element);
    group.rank = xcorr_job_get_rank (group.job);
    group.size = xcorr_job_get_size (group.job);
  }
  return g_memdup2 (&group, sizeof group);
}

GstXcorrGroup *
gst_xcorr_group_join_first (GstElement *element, guint size, GError **error)
{
  GstXcorrGroup *group = gst_xcorr_group_join (element, error);

  if (group == NULL)
    return NULL;
  if (size <= group->size && group->rank < size) {
    group->size = size;
    return group;
  }
  GST_XCORR_BAD_FORMAT (error,
      "the stream is one of %u ranks' parts, but this process is rank %u of "
      "%u; merge it with mpireduce in the job that made it",
      size, group->rank, group->size);
  gst_xcorr_group_leave (group);
  return NULL;
}

void
gst_xcorr_group_leave (GstXcorrGroup *group)
{
  g_clear_pointer (&group->job, xcorr_job_unref);
  g_free (group->link);
  g_free (group);
}

guint
gst_xcorr_group_get_rank (const GstXcorrGroup *group)
{
  return group->rank;
}

gboolean
gst_xcorr_group_leads (const GstXcorrGroup *group)
{
  return group == NULL || gst_xcorr_group_get_rank (group) == 0;
}

guint
gst_xcorr_group_get_size (const GstXcorrGroup *group)
{
  return group->size;
}

gboolean
gst_xcorr_group_send (GstXcorrGroup *group, guint to, gconstpointer data,
    gsize size, GError **error)
{
  return xcorr_job_send (group->job, group->link, to, data, size, error);
}

GBytes *
gst_xcorr_group_receive (GstXcorrGroup *group, guint from, GError **error)
{
  return xcorr_job_receive (group->job, group->link, from, error);
}

static gboolean
receive_into (GstXcorrGroup *group, guint from, gpointer result, gsize size,
    Combine combine, GError **error)
{
  g_autoptr (GBytes) sent = gst_xcorr_group_receive (group, from, error);

  if (sent == NULL)
    return FALSE;
  if (g_bytes_get_size (sent) != size)
    return GST_XCORR_BAD_FORMAT (error,
        "rank %u sent %zu bytes where rank %u has %zu; every rank needs the "
        "same line and the same input",
        from, g_bytes_get_size (sent), group->rank, size);
  combine (result, g_bytes_get_data (sent, NULL), size, from);
  return TRUE;
}

static void
place (gpointer result, gconstpointer sent, gsize size, guint rank)
{
  if (size > 0)
    memcpy ((guint8 *) result + rank * size, sent, size);
}

static void
add_numbers (gpointer result, gconstpointer sent, gsize size, guint rank)
{
  for (gsize i = 0; i < size / sizeof (gdouble); i++)
    ((gdouble *) result)[i] += ((const gdouble *) sent)[i];
}

static void
add_integers (gpointer result, gconstpointer sent, gsize size, guint rank)
{
  for (gsize i = 0; i < size / sizeof (guint64); i++)
    ((guint64 *) result)[i] += ((const guint64 *) sent)[i];
}

/* Rank 0's @result starts with its own part in it. */
static gboolean
combine_for_all (GstXcorrGroup *group, gconstpointer own, gsize size,
    gpointer result, gsize result_size, Combine combine, GError **error)
{
  if (group->rank > 0)
    return gst_xcorr_group_send (group, 0, own, size, error) &&
        receive_into (group, 0, result, result_size, place, error);

  for (guint rank = 1; rank < group->size; rank++)
    if (!receive_into (group, rank, result, size, combine, error))
      return FALSE;
  for (guint rank = 1; rank < group->size; rank++)
    if (!gst_xcorr_group_send (group, rank, result, result_size, error))
      return FALSE;
  return TRUE;
}

gboolean
gst_xcorr_group_all_reduce (
    GstXcorrGroup *group, XcContext *context, gdouble *values, gsize count)
{
  if (group->size == 1)
    return TRUE;

  const gsize size = count * sizeof *values;
  g_autofree gdouble *on_host = g_new (gdouble, count);
  g_autoptr (GError) error = NULL;
  if (!xc_download (context, on_host, values, size))
    return FALSE;
  if (!combine_for_all (
          group, on_host, size, on_host, size, add_numbers, &error))
    return xc_fail (&context->error,
        g_error_matches (error, GST_XCORR_ERROR, GST_XCORR_ERROR_STOPPED)
            ? XC_ERROR_CANCELLED
            : XC_ERROR_INVALID,
        "%s", error->message);
  return xc_upload (context, values, on_host, size);
}

gboolean
gst_xcorr_group_all_reduce_integers (
    GstXcorrGroup *group, guint64 *values, gsize count, GError **error)
{
  const gsize size = count * sizeof *values;

  return combine_for_all (
      group, values, size, values, size, add_integers, error);
}

gboolean
gst_xcorr_group_gather (GstXcorrGroup *group, gconstpointer own, gsize size,
    gpointer all, GError **error)
{
  place (all, own, size, group->rank);
  return combine_for_all (
      group, own, size, all, size * group->size, place, error);
}
