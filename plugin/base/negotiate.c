#include "plugin/base/negotiate.h"

#include "gst/xcorr/caps.h"
#include "plugin/content/visibility.h"
#include "plugin/error.h"

static void
list_disputes (
    const GstStructure *ours, const GstStructure *theirs, GString *disputes)
{
  for (gint i = 0; i < gst_structure_n_fields (ours); i++) {
    const gchar *name = gst_structure_nth_field_name (ours, (guint) i);
    const GValue *has = gst_structure_get_value (ours, name);
    const GValue *asks = gst_structure_get_value (theirs, name);

    if (asks == NULL || gst_value_intersect (NULL, has, asks))
      continue;

    g_autofree gchar *has_text = gst_value_serialize (has);
    g_autofree gchar *asks_text = gst_value_serialize (asks);
    g_string_append_printf (disputes, "%s%s is %s, not %s",
        disputes->len > 0 ? "; " : "", name, has_text, asks_text);
    if (G_VALUE_HOLDS_DOUBLE (has) && G_VALUE_HOLDS_INT (asks))
      g_string_append (disputes, " (write it with a decimal point)");
    /* The parser takes d0:d1 for a set of flags, and t for a boolean. */
    else if (G_VALUE_HOLDS_STRING (has) &&
        G_VALUE_TYPE (asks) != GST_TYPE_LIST && !G_VALUE_HOLDS_STRING (asks))
      g_string_append (disputes, " (write (string) before it)");
  }
}

static void
explain_refusal (const GstCaps *offered, const GstCaps *wanted, GError **error)
{
  g_autoptr (GString) disputes = g_string_new (NULL);
  g_autofree gchar *offered_text = gst_caps_to_string (offered);
  g_autofree gchar *wanted_text = gst_caps_to_string (wanted);

  if (gst_caps_get_size (wanted) > 0)
    list_disputes (gst_caps_get_structure (offered, 0),
        gst_caps_get_structure (wanted, 0), disputes);

  if (disputes->len > 0)
    GST_XCORR_BAD_FORMAT (error,
        "downstream asks for other caps than the stream has: %s. A caps filter "
        "converts nothing, so correct it, or change the format with "
        "arrayconvert",
        disputes->str);
  else
    GST_XCORR_BAD_FORMAT (error,
        "the stream is %s, but downstream takes only %s", offered_text,
        wanted_text);
}

/* A caps filter adds its other fields to the stream. That may describe the
 * data, but must not change where the numbers are. */
static gboolean
check_additions (const GstXcorrInfo *info, GstCaps *agreed, GError **error)
{
  g_autoptr (GstCaps) fixed = gst_caps_fixate (gst_caps_copy (agreed));
  GstXcorrInfo merged;

  if (!gst_xcorr_info_from_caps (&merged, fixed, error)) {
    g_prefix_error (error, "downstream asks for caps that cannot be: ");
    return FALSE;
  }
  if (merged.n_planes != info->n_planes)
    return GST_XCORR_BAD_FORMAT (error,
        "downstream asks for the plane '%s', which the stream does not have",
        merged.planes[merged.n_planes - 1].name);
  return gst_xcorr_visibility_check_additions (info, &merged, error);
}

GstCaps *
xcorr_negotiate (
    const GstXcorrInfo *info, GstPad *pad, gboolean on_device, GError **error)
{
  g_autoptr (GstCaps) wanted = gst_pad_peer_query_caps (pad, NULL);
  g_autoptr (GstCaps) offered = gst_xcorr_info_to_caps (info);

  if (on_device) {
    gst_caps_set_features (offered, 0,
        gst_caps_features_new (GST_XCORR_CAPS_FEATURE_DEVICE, NULL));
    /* Device memory maps like any other, so plain caps cost no copy. */
    if (!gst_caps_can_intersect (offered, wanted))
      gst_caps_set_features (offered, 0, NULL);
  }

  g_autoptr (GstCaps) agreed = gst_caps_intersect (offered, wanted);
  if (gst_caps_is_empty (agreed)) {
    explain_refusal (offered, wanted, error);
    return NULL;
  }
  return check_additions (info, agreed, error) ? g_steal_pointer (&offered)
                                               : NULL;
}
