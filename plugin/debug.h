/* The library's debug category. */
#pragma once

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN (xcorr_debug);
#define GST_CAT_DEFAULT xcorr_debug
