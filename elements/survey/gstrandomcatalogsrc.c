/* randomcatalogsrc: seeded random points in a box.
 *
 * Output: a catalogue. Row i depends only on the settings and i.
 *
 *   gst-launch-1.0 randomcatalogsrc box=100 count=10000 seed=1 \
 *       ! tablesink location=randoms.txt
 */
#include "elements/survey/gstrandomcatalogsrc.h"

#include <math.h>

#include "kernels/randoms/randoms.h"
#include "plugin/catalog.h"
#include "plugin/properties.h"

#define MAX_ROWS (G_GUINT64_CONSTANT (1) << 40)
/* A catalogue that can be counted is one buffer, so nothing has to join it. */
#define DEFAULT_SLAB_ROWS G_MAXINT32

struct _GstRandomCatalogSrc {
  GstXcorrSource parent;

  gchar *box;
  guint64 count;
  guint64 seed;

  gdouble sides[3];
};

G_DEFINE_TYPE (
    GstRandomCatalogSrc, gst_random_catalog_src, GST_XCORR_TYPE_SOURCE)
GST_ELEMENT_REGISTER_DEFINE (randomcatalogsrc, "randomcatalogsrc",
    GST_RANK_NONE, GST_TYPE_RANDOM_CATALOG_SRC)

static gboolean
parse_box (const gchar *text, gdouble sides[3], GError **error)
{
  g_auto (GStrv) parts = g_strsplit_set (text, "x,", -1);
  const guint n_parts = g_strv_length (parts);
  gboolean is_valid = n_parts == 1 || n_parts == 3;

  for (guint axis = 0; is_valid && axis < 3; axis++) {
    gchar *end = NULL;

    sides[axis] = g_ascii_strtod (g_strstrip (parts[axis % n_parts]), &end);
    is_valid = *end == '\0' && isfinite (sides[axis]) && sides[axis] > 0;
  }
  return is_valid ||
      gst_xcorr_fail (error, GST_XCORR_ERROR_SETTINGS,
          "box=%s, but one positive side or three are needed, such as 100 or "
          "100,100,250",
          text);
}

static gboolean
open_randoms (GstXcorrSource *source, GstXcorrStream *output, GError **error)
{
  GstRandomCatalogSrc *self = GST_RANDOM_CATALOG_SRC (source);

  if (self->box == NULL || self->count == 0)
    return gst_xcorr_fail (
        error, GST_XCORR_ERROR_SETTINGS, "set both box and count");
  gst_xcorr_source_set_default_slab_size (source, DEFAULT_SLAB_ROWS);
  return parse_box (self->box, self->sides, error) &&
      gst_xcorr_catalog_init (&output->info,
          1U << GST_XCORR_ROLE_X | 1U << GST_XCORR_ROLE_Y |
              1U << GST_XCORR_ROLE_Z,
          self->count, error);
}

static gboolean
fill (GstXcorrSource *source, guint64 array, GstXcorrSlab *slab, GError **error)
{
  const GstRandomCatalogSrc *self = GST_RANDOM_CATALOG_SRC (source);
  XcRandomRows rows = {
    .seed = self->seed, .first = slab->start, .count = slab->end - slab->start
  };

  for (guint i = 0; i < slab->info->n_planes; i++)
    rows.columns[i] = slab->planes[i];
  return xc_randoms_in_box (
      gst_xcorr_source_get_context (source), self->sides, &rows);
}

static void
gst_random_catalog_src_class_init (GstRandomCatalogSrcClass *klass)
{
  GST_XCORR_SOURCE_CLASS (klass)->open = open_randoms;
  GST_XCORR_SOURCE_CLASS (klass)->fill = fill;
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Random catalogue source", "Source/Survey",
      "Makes seeded random points in a box, or in a survey's mask and n(z)",
      "The gst-xcorr authors");

  gst_xcorr_class_add_text (klass, offsetof (GstRandomCatalogSrc, box), "box",
      "Box", "The side of a cube, or the sides along x, y and z: 100,100,250",
      NULL);
  gst_xcorr_class_add_property (klass, offsetof (GstRandomCatalogSrc, count),
      g_param_spec_uint64 ("count", "Count", "How many points to make", 0,
          MAX_ROWS, 0, GST_XCORR_PROPERTY_FLAGS));
  gst_xcorr_class_add_property (klass, offsetof (GstRandomCatalogSrc, seed),
      g_param_spec_uint64 ("seed", "Seed", "Selects the points", 0, G_MAXUINT64,
          0, GST_XCORR_PROPERTY_FLAGS));
}

static void
gst_random_catalog_src_init (GstRandomCatalogSrc *self)
{
}
