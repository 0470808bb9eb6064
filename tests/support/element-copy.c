#include "gst/xcorr/filter.h"
#include "gst/xcorr/properties.h"
#include "plugin/content/notes.h"
#include "tests/support/elements.h"
#include "tests/support/faults.h"

#define POLL_US 200

typedef struct {
  GstXcorrFilter parent;

  gboolean whole;
  gchar *output;
  gchar *later_output;
  guint shift;
  guint latency_ms;
  gboolean endless;
  guint spin_ms;
  gint trap_at;

  TestCalls calls;
  gint is_busy; /* atomic */
} TestCopy;

typedef GstXcorrFilterClass TestCopyClass;

G_DEFINE_TYPE (TestCopy, test_copy, GST_XCORR_TYPE_FILTER)

static gboolean
configure (GstXcorrFilter *filter, const GstXcorrStream *input,
    GstXcorrStream *output, GError **error)
{
  TestCopy *self = (TestCopy *) filter;
  GstXcorrElement *element = GST_XCORR_ELEMENT (filter);

  self->calls.configure++;
  gst_xcorr_element_set_latency (element, self->latency_ms * GST_MSECOND);
  if (self->whole)
    gst_xcorr_element_want_whole_arrays (element);
  if (self->output == NULL)
    return TRUE;

  g_autoptr (GstCaps) caps = gst_caps_from_string (self->output);
  return gst_xcorr_info_from_caps (&output->info, caps, error);
}

static gboolean
misbehave (TestCopy *self, XcContext *context)
{
#if XC_HAVE_CUDA
  if ((self->spin_ms > 0 && !test_spin_cuda (context, self->spin_ms)) ||
      (self->calls.process - 1 == self->trap_at && !test_trap_cuda (context)))
    return FALSE;
#endif
  if (!self->endless || self->calls.cancelled > 0)
    return TRUE;

  g_atomic_int_set (&self->is_busy, TRUE);
  while (xc_context_proceed (context, 0.25))
    g_usleep (POLL_US);
  self->calls.cancelled++;
  return FALSE;
}

static gboolean
fill (GstXcorrElement *element, GstXcorrSlab *output, gpointer user_data,
    GError **error)
{
  TestCopy *self = (TestCopy *) element;
  XcContext *context = GST_XCORR_CONTEXT_OF (element);
  const GstXcorrSlab *input = user_data;
  const gsize size = output->layout.sizes[0];
  const XcRows rows = { output->planes[0], size, input->planes[0], size, size,
    1 };

  output->lost = input->lost;
  return misbehave (self, context) &&
      (self->output != NULL ? xc_fill (context, output->planes[0], 0, size)
                            : xc_copy_rows (context, &rows));
}

static gboolean
describe_again (TestCopy *self, GError **error)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (self->later_output);
  g_autoptr (GstXcorrStream) output = gst_xcorr_stream_new ();

  gst_xcorr_stream_set_note (output, "described", "again");
  return gst_xcorr_info_from_caps (&output->info, caps, error) &&
      gst_xcorr_element_describe_again (
          GST_XCORR_ELEMENT (self), output, error);
}

static gboolean
process (GstXcorrFilter *filter, const GstXcorrSlab *input, GError **error)
{
  TestCopy *self = (TestCopy *) filter;

  if (self->later_output != NULL && self->calls.process > 0 &&
      input->start == 0 && !describe_again (self, error))
    return FALSE;
  self->calls.process++;
  return gst_xcorr_element_push (GST_XCORR_ELEMENT (filter),
      input->start + self->shift, input->end + self->shift, fill,
      (gpointer) input, error);
}

static gboolean
drain (GstXcorrElement *element, GError **error)
{
  ((TestCopy *) element)->calls.drain++;
  return TRUE;
}

static void
release (GstXcorrElement *element)
{
  ((TestCopy *) element)->calls.release++;
}

static void
add_flag (TestCopyClass *klass, gsize offset, const gchar *name)
{
  GST_XCORR_ADD_PROPERTY (klass, offset, boolean, name, NULL, NULL, FALSE);
}

static void
add_count (TestCopyClass *klass, gsize offset, const gchar *name)
{
  GST_XCORR_ADD_PROPERTY (
      klass, offset, uint, name, NULL, NULL, 0, G_MAXUINT, 0);
}

static void
test_copy_class_init (TestCopyClass *klass)
{
  klass->configure = configure;
  klass->process = process;
  GST_XCORR_ELEMENT_CLASS (klass)->drain = drain;
  GST_XCORR_ELEMENT_CLASS (klass)->release = release;
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Copy", "Filter", "For tests", "gst-xcorr");

  add_flag (klass, offsetof (TestCopy, whole), "whole");
  add_flag (klass, offsetof (TestCopy, endless), "endless");
  add_count (klass, offsetof (TestCopy, shift), "shift");
  add_count (klass, offsetof (TestCopy, latency_ms), "latency-ms");
  add_count (klass, offsetof (TestCopy, spin_ms), "spin-ms");
  GST_XCORR_ADD_PROPERTY (klass, offsetof (TestCopy, trap_at), int, "trap-at",
      NULL, NULL, -1, G_MAXINT, -1);
  GST_XCORR_ADD_PROPERTY (
      klass, offsetof (TestCopy, output), string, "output", NULL, NULL, NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (TestCopy, later_output), string,
      "later-output", NULL, NULL, NULL);
}

static void
test_copy_init (TestCopy *self)
{
}

TestCalls
test_copy_calls (GstElement *pipeline, const gchar *name)
{
  g_autoptr (GstElement) element =
      gst_bin_get_by_name (GST_BIN (pipeline), name);

  return ((TestCopy *) element)->calls;
}

void
test_copy_wait_until_busy (GstElement *pipeline, const gchar *name)
{
  g_autoptr (GstElement) element =
      gst_bin_get_by_name (GST_BIN (pipeline), name);

  while (!g_atomic_int_get (&((TestCopy *) element)->is_busy))
    g_usleep (POLL_US);
}
