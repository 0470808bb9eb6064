/* The base class of elements with any number of named inputs and one output.
 * It owns the back end, uploads, pools, caps, tags, timestamps and errors.
 *
 * Its methods run one at a time. Each returns FALSE when it fails, with @error
 * set, or unset if a kernel failed and left the reason in the context. */
#pragma once

#include "gst/xcorr/error.h"
#include "gst/xcorr/slab.h"
#include "gst/xcorr/stream.h"

G_BEGIN_DECLS

#define GST_XCORR_MAX_INPUTS 8

#define GST_XCORR_TYPE_ELEMENT (gst_xcorr_element_get_type ())
G_DECLARE_DERIVABLE_TYPE (
    GstXcorrElement, gst_xcorr_element, GST_XCORR, ELEMENT, GstElement)

typedef enum {
  /* An always pad. */
  GST_XCORR_INPUT_ALWAYS,
  /* A request pad that must be linked. */
  GST_XCORR_INPUT_REQUIRED,
  /* A request pad; without it, its stream and its slab are NULL. */
  GST_XCORR_INPUT_OPTIONAL,
} GstXcorrInputNeed;

typedef enum {
  /* Slab by slab, cut to the same range as the other inputs in step. */
  GST_XCORR_INPUT_IN_STEP,
  /* One array, read to its end before anything is processed, then given to
   * every call as one slab. */
  GST_XCORR_INPUT_WHOLE_FIRST,
  /* One array, which is kept and given again, in step with each array of the
   * other inputs. */
  GST_XCORR_INPUT_FIXED,
  /* In step; but a stream that proves to be one array in one buffer is fixed.
   * For a larger one, the element has the property `fixed-reference`. */
  GST_XCORR_INPUT_IN_STEP_OR_FIXED,
} GstXcorrInputMode;

typedef struct {
  const gchar *name;
  GstXcorrInputNeed need;
  GstXcorrInputMode mode;
} GstXcorrInputSpec;

struct _GstXcorrElementClass {
  GstElementClass parent_class;

  /* Says what comes out for what goes in, and plans the work. It runs before
   * the first slab, and again after drain and release when a stream changes.
   * @output starts as the first input with only its first plane. Afterwards
   * that input's other planes are added and copied along, unless they share a
   * name with a plane of @output or have an axis that it changes. */
  gboolean (*configure) (GstXcorrElement *self,
      const GstXcorrStream *const *inputs, GstXcorrStream *output,
      GError **error);
  /* Takes one slab of each input, and pushes any number of outputs. */
  gboolean (*process) (
      GstXcorrElement *self, const GstXcorrSlab *const *inputs, GError **error);
  /* Optional: pushes what is left when the stream ends or changes. It does
   * not run once the pipeline has failed. */
  gboolean (*drain) (GstXcorrElement *self, GError **error);
  /* Optional: undoes configure, even a failed one. Also runs on a flush and on
   * stopping, so it is the only place where state is reset. */
  void (*release) (GstXcorrElement *self);

  /*< private >*/
  guint n_inputs;
  GstXcorrInputSpec inputs[GST_XCORR_MAX_INPUTS];
  gpointer reserved[GST_PADDING_LARGE];
};

/* Inputs are numbered in the order they are added. The first leads: its
 * events, tags and extra planes go on downstream, so it cannot be optional. */
void gst_xcorr_element_class_add_input (GstXcorrElementClass *klass,
    const gchar *name, GstXcorrInputNeed need, GstXcorrInputMode mode);
/* For an input whose mode is a property. Takes effect at the next start. */
void gst_xcorr_element_set_input_mode (
    GstXcorrElement *self, guint input, GstXcorrInputMode mode);

GstXcorrContext *gst_xcorr_element_get_context (GstXcorrElement *self);
/* The same for an instance of any subclass. */
#define GST_XCORR_CONTEXT_OF(self) \
  gst_xcorr_element_get_context (GST_XCORR_ELEMENT (self))

/* From configure: have the slabs of each array joined into one. */
void gst_xcorr_element_want_whole_arrays (GstXcorrElement *self);
/* From configure: the first input comes slab by slab. The others come as whole
 * arrays, each of which serves every slab of one array of the first. */
void gst_xcorr_element_hold_other_inputs (GstXcorrElement *self);
/* From configure: pass on none of the input's other planes. */
void gst_xcorr_element_drop_other_planes (GstXcorrElement *self);
/* From process, between arrays, for what only the data can tell: later slabs
 * are of a copy of @output, not of what configure said. The element must have
 * dropped the input's other planes. */
gboolean gst_xcorr_element_describe_again (
    GstXcorrElement *self, const GstXcorrStream *output, GError **error);
/* How long the element holds data, for the latency query. */
void gst_xcorr_element_set_latency (
    GstXcorrElement *self, GstClockTime latency);

/* Writes every plane that configure declared. It may also set slab->lost, and
 * the timestamps of slab->buffer where they do not follow from the input. */
typedef gboolean (*GstXcorrFillFunc) (GstXcorrElement *self, GstXcorrSlab *slab,
    gpointer user_data, GError **error);

/* From process or drain: makes the slab [@start, @end) with @fill and sends it
 * downstream. */
gboolean gst_xcorr_element_push (GstXcorrElement *self, guint64 start,
    guint64 end, GstXcorrFillFunc fill, gpointer user_data, GError **error);

G_END_DECLS
