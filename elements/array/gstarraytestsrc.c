/* arraytestsrc: seeded noise and patterns of any shape and format.
 *
 * Output: one plane, made on the back end. Its bits depend on neither the back
 * end nor the way it is cut into slabs.
 *
 *   gst-launch-1.0 arraytestsrc content=voltage format=ci8 shape=28x192x0x2 \
 *       length=1024 ! arraysink location=volts.npy
 */
#include "elements/array/settings.h"
#include "elements/formats/text/sizes.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/properties.h"
#include "gst/xcorr/source.h"
#include "kernels/pattern/pattern.h"

#define DEFAULT_SHAPE "64x64"
#define DEFAULT_FORMAT "f32"
#define ENDLESS_SLAB_BYTES (16 << 20)

typedef enum {
  PATTERN_NOISE,
  PATTERN_ZEROS,
  PATTERN_CONSTANT,
  PATTERN_RAMP,
} Pattern;

GST_XCORR_DEFINE_ENUM (pattern_get_type, "GstArrayTestSrcPattern",
    { PATTERN_NOISE, "Uniform over all integers, or standard normal floats",
        "noise" },
    { PATTERN_ZEROS, "Zeros", "zeros" },
    { PATTERN_CONSTANT, "The properties value and imaginary-value",
        "constant" },
    { PATTERN_RAMP, "0, 1, 2, ... in C order", "ramp" })

struct _GstArrayTestSrc {
  GstXcorrComputeSource parent;

  gchar *shape;
  gchar *format;
  XcorrLabels labels;
  guint64 length;
  guint64 arrays;
  gint pattern;
  guint64 seed;
  gdouble value;
  gdouble imaginary_value;

  XcPattern plan;
  /* An array is [n_rows][slab axis][inner_bytes], and its rows lie a pitch
   * apart in the pattern. */
  gsize n_rows;
  gsize inner_bytes;
  guint64 pitch;
};

GST_XCORR_DEFINE_ELEMENT (arraytestsrc, GstArrayTestSrc, gst_array_test_src,
    ARRAY_TEST_SRC, GstXcorrComputeSource, GST_XCORR_TYPE_COMPUTE_SOURCE)

static gboolean
plan_extent (GstArrayTestSrc *self, const GstXcorrInfo *info, GError **error)
{
  GstXcorrSource *source = GST_XCORR_SOURCE (self);
  const guint64 bound = gst_xcorr_info_length (info);
  const guint64 length = bound > 0 ? bound : self->length;

  if (bound > 0 && self->length > 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "length=%" G_GUINT64_FORMAT " is for an unbounded axis, but shape=%s "
        "has none; write 0 for its size",
        self->length, self->shape);
  if (length == 0 && self->arrays > 1)
    return GST_XCORR_BAD_SETTINGS (error,
        "arrays=%" G_GUINT64_FORMAT
        ", but the first of shape=%s never ends; set length",
        self->arrays, self->shape);

  gst_xcorr_source_set_extent (source, self->arrays, length);
  gst_xcorr_info_split_plane (info, 0, &self->n_rows, &self->inner_bytes);
  self->pitch = length * self->inner_bytes;
  if (length == 0) {
    /* Rows without an end share the pattern out evenly. */
    self->pitch =
        (G_GUINT64_CONSTANT (1) << 63) >> g_bit_storage (self->n_rows);
    gst_xcorr_source_set_default_slab_size (
        source, gst_xcorr_info_length_within (info, ENDLESS_SLAB_BYTES));
  }
  return TRUE;
}

static void
plan_pattern (GstArrayTestSrc *self, XcFormat format)
{
  XcPatternSettings settings = { XC_PATTERN_CONSTANT, format, self->seed, 0,
    0 };

  if (self->pattern == PATTERN_NOISE) {
    settings.kind = XC_PATTERN_NOISE;
  } else if (self->pattern == PATTERN_RAMP) {
    settings.kind = XC_PATTERN_RAMP;
  } else if (self->pattern == PATTERN_CONSTANT) {
    settings.real = self->value;
    settings.imaginary = self->imaginary_value;
  }
  xc_pattern_plan (&self->plan, &settings);
}

static gboolean
open_pattern (GstXcorrSource *source, GstXcorrStream *output, GError **error)
{
  GstArrayTestSrc *self = GST_ARRAY_TEST_SRC (source);
  XcorrShape shape;

  if (!xcorr_format_parse (self->format, &shape.format, error) ||
      !xcorr_sizes_parse ("shape", self->shape, GST_XCORR_MAX_RANK, shape.sizes,
          &shape.rank, error) ||
      !xcorr_labels_describe (&self->labels, &shape, &output->info, error))
    return FALSE;
  plan_pattern (self, shape.format);
  return plan_extent (self, &output->info, error);
}

static gboolean
fill (GstXcorrSource *source, guint64 array, GstXcorrSlab *slab, GError **error)
{
  const GstArrayTestSrc *self = GST_ARRAY_TEST_SRC (source);
  const XcPatternRows rows = {
    .first =
        array * self->n_rows * self->pitch + slab->start * self->inner_bytes,
    .pitch = self->pitch,
    .row_bytes = (slab->end - slab->start) * self->inner_bytes,
    .n_rows = self->n_rows,
  };

  return xc_pattern_run (gst_xcorr_source_get_context (source), &self->plan,
      &rows, slab->planes[0]);
}

static void
gst_array_test_src_class_init (GstArrayTestSrcClass *klass)
{
  GST_XCORR_SOURCE_CLASS (klass)->open = open_pattern;
  GST_XCORR_SOURCE_CLASS (klass)->fill = fill;
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Array test source", "Source/Array",
      "Makes seeded noise and patterns of any shape and format",
      "The gst-xcorr authors");

  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayTestSrc, shape), string,
      "shape", "Shape",
      "The sizes, slowest axis first, such as 28x192x0x2; 0 is an unbounded "
      "slab axis",
      DEFAULT_SHAPE);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayTestSrc, format), string,
      "format", "Format", "The number format, such as f32 or ci8",
      DEFAULT_FORMAT);
  xcorr_labels_install_properties (klass, offsetof (GstArrayTestSrc, labels));
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayTestSrc, length), uint64,
      "length", "Length", "Indices to send on an unbounded axis; 0 for no end",
      0, GST_XCORR_MAX_BYTES, 0);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayTestSrc, arrays), uint64,
      "arrays", "Arrays", "How many arrays to send; 0 for no end", 0,
      G_MAXINT64, 1);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayTestSrc, pattern), enum,
      "pattern", "Pattern", "What the arrays hold", pattern_get_type (),
      PATTERN_NOISE);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayTestSrc, seed), uint64,
      "seed", "Seed", "Selects the noise", 0, G_MAXUINT64, 0);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayTestSrc, value), double,
      "value", "Value", "The constant, or its real part; rounded to the format",
      -G_MAXDOUBLE, G_MAXDOUBLE, 1);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayTestSrc, imaginary_value),
      double, "imaginary-value", "Imaginary value",
      "The imaginary part of a complex constant", -G_MAXDOUBLE, G_MAXDOUBLE, 0);
}

static void
gst_array_test_src_init (GstArrayTestSrc *self)
{
}
