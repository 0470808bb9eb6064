#include "gst/xcorr/stream.h"

/* clang-format off */
#define EACH_ELEMENT(DO) \
  DO (arrayconvert) \
  DO (arraysink) \
  DO (arraysrc) \
  DO (arraytestsrc) \
  DO (arraytovideo) \
  DO (calibrator) \
  DO (catalogsrc) \
  DO (channelizer) \
  DO (correlator) \
  DO (corrmap) \
  DO (dadasrc) \
  DO (fftcorrelate) \
  DO (ffttransposer) \
  DO (framealign) \
  DO (gridder) \
  DO (guppisink) \
  DO (guppisrc) \
  DO (imager) \
  DO (paircount) \
  DO (peaktracker) \
  DO (plotsink) \
  DO (polconverter) \
  DO (randomcatalogsrc) \
  DO (regridder) \
  DO (skymapsink) \
  DO (skysimsrc) \
  DO (solutionsrc) \
  DO (speaddepay) \
  DO (speadpay) \
  DO (tablesink) \
  DO (templatesrc) \
  DO (twopoint) \
  DO (uvh5sink) \
  DO (videotoarray) \
  DO (visintegrator) \
  DO (vissrc)
/* clang-format on */

#define REGISTER(name) registered &= GST_ELEMENT_REGISTER (name, plugin);

EACH_ELEMENT (GST_ELEMENT_REGISTER_DECLARE)

/* No CUDA call belongs here: the registry caches the result, and CUDA does not
 * survive a fork. */
static gboolean
plugin_init (GstPlugin *plugin)
{
  gboolean registered = TRUE;

  gst_xcorr_init ();
  EACH_ELEMENT (REGISTER)
  return registered;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, xcorr,
    "Correlation of scientific data on GPUs and CPUs", plugin_init, VERSION,
    "LGPL", PACKAGE, PACKAGE)
