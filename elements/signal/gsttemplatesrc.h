/* What a resumed search asks of its templatesrc. */
#pragma once

#include <gst/gst.h>

/* Its next run starts after the first @count templates of this rank's share,
 * but sends at least one. Returns FALSE if it is running. */
gboolean gst_template_src_leave_out (GstElement *element, guint64 count);
