/* Errors, from an element to the bus. */
#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

#define GST_XCORR_ERROR (gst_xcorr_error_quark ())

typedef enum {
  GST_XCORR_ERROR_FORMAT,   /* the stream is not what the element needs */
  GST_XCORR_ERROR_SETTINGS, /* a property has an unusable value */
  GST_XCORR_ERROR_MEMORY,
  GST_XCORR_ERROR_DEVICE,
  GST_XCORR_ERROR_STOPPED, /* by a flush or by downstream; never posted */
} GstXcorrError;

GQuark gst_xcorr_error_quark (void);

/* Sets @error and returns FALSE. */
gboolean gst_xcorr_fail (GError **error, GstXcorrError code,
    const gchar *format, ...) G_GNUC_PRINTF (3, 4);

/* The same for the two usual codes. */
#define GST_XCORR_BAD_FORMAT(error, ...) \
  gst_xcorr_fail (error, GST_XCORR_ERROR_FORMAT, __VA_ARGS__)
#define GST_XCORR_BAD_SETTINGS(error, ...) \
  gst_xcorr_fail (error, GST_XCORR_ERROR_SETTINGS, __VA_ARGS__)

/* The static analyser does not look into variadic functions or other files. */
#if defined(__clang_analyzer__) && !defined(XCORR_DEFINES_FAIL)
static inline gboolean
xcorr_failed (gboolean result)
{
  return FALSE;
}
#define gst_xcorr_fail(...) xcorr_failed (gst_xcorr_fail (__VA_ARGS__))
#endif

/* Posts @error (transfer full) of any domain, and returns the flow that goes
 * with it. */
GstFlowReturn gst_xcorr_post_error (GstElement *element, GError *error);

G_END_DECLS
