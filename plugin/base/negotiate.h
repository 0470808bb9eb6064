/* Agreeing on output caps with the element downstream. */
#pragma once

#include "gst/xcorr/info.h"

/* Returns: (transfer full): the caps under which the peer of @pad takes @info,
 * or NULL with an error that names the field in dispute. */
GstCaps *xcorr_negotiate (
    const GstXcorrInfo *info, GstPad *pad, gboolean on_device, GError **error);
