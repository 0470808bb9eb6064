#include "plugin/group.h"

#include <string.h>

struct GstXcorrGroup {
  const GstXcorrGroupProvider *provider; /* or NULL */
  gpointer communicator;
  guint rank, size;
};

static gconstpointer current_provider;

void
gst_xcorr_group_set_provider (const GstXcorrGroupProvider *provider)
{
  g_atomic_pointer_set (&current_provider, provider);
}

GstXcorrGroup *
gst_xcorr_group_join (GstElement *element, GError **error)
{
  GstXcorrGroup group = { g_atomic_pointer_get (&current_provider), NULL, 0,
    1 };

  if (group.provider != NULL) {
    group.communicator =
        group.provider->join (element, &group.rank, &group.size, error);
    if (group.communicator == NULL)
      return NULL;
  }
  return g_memdup2 (&group, sizeof group);
}

void
gst_xcorr_group_leave (GstXcorrGroup *group)
{
  if (group->provider != NULL)
    group->provider->leave (group->communicator);
  g_free (group);
}

guint
gst_xcorr_group_get_rank (const GstXcorrGroup *group)
{
  return group->rank;
}

guint
gst_xcorr_group_get_size (const GstXcorrGroup *group)
{
  return group->size;
}

gboolean
gst_xcorr_group_all_reduce (
    GstXcorrGroup *group, XcContext *context, gdouble *values, gsize count)
{
  if (group->size == 1)
    return TRUE;

  g_autofree gdouble *on_host = g_new (gdouble, count);
  g_autoptr (GError) error = NULL;
  if (!xc_download (context, on_host, values, count * sizeof *values))
    return FALSE;
  if (!group->provider->all_reduce (
          group->communicator, on_host, count, &error))
    return xc_fail (&context->error, XC_ERROR_INVALID,
        "rank %u of %u could not add its sums to the others': %s", group->rank,
        group->size, error->message);
  return xc_upload (context, values, on_host, count * sizeof *values);
}

gboolean
gst_xcorr_group_gather (GstXcorrGroup *group, gconstpointer own, gsize size,
    gpointer all, GError **error)
{
  if (group->size > 1)
    return group->provider->gather (group->communicator, own, size, all, error);
  memcpy (all, own, size);
  return TRUE;
}

void
gst_xcorr_group_abort (GstXcorrGroup *group)
{
  if (group->size > 1)
    group->provider->abort (group->communicator);
}
