/* A plugin of its own, so that only those who want MPI load it. Loading it does
 * not start MPI. */
#include "elements/mpi/provider.h"
#include "gst/xcorr/stream.h"

GST_ELEMENT_REGISTER_DECLARE (mpireduce)

static gboolean
plugin_init (GstPlugin *plugin)
{
  gst_xcorr_init ();
  gst_xcorr_ranks_set_provider (&xcorr_mpi_provider);
  return GST_ELEMENT_REGISTER (mpireduce, plugin);
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, xcorrmpi,
    "Work that is shared between processes, through MPI", plugin_init, VERSION,
    "LGPL", PACKAGE, PACKAGE)
