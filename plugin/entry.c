#include "plugin/stream.h"

#define ELEMENTS(apply) \
  apply (arrayconvert) apply (arraysink) apply (arraysrc) apply (arraytestsrc) \
      apply (correlator) apply (dadasrc) apply (guppisink) apply (guppisrc) \
          apply (skysimsrc) apply (uvh5sink)

#define DECLARE(name) \
  __attribute__ ((weak)) gboolean gst_element_register_##name (GstPlugin *);
ELEMENTS (DECLARE)

/* No CUDA call belongs here: the registry caches the result, and CUDA does not
 * survive a fork. */
static gboolean
plugin_init (GstPlugin *plugin)
{
  gst_xcorr_init ();
#define REGISTER(name) \
  if (gst_element_register_##name != NULL && \
      !GST_ELEMENT_REGISTER (name, plugin)) \
    return FALSE;
  ELEMENTS (REGISTER)
  return TRUE;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, xcorr,
    "Correlation of scientific data on GPUs and CPUs", plugin_init, VERSION,
    "LGPL", PACKAGE, PACKAGE)
