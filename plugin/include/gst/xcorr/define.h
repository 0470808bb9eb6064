/* An element's type and its registration, so that it needs no header. */
#pragma once

#include <gst/gst.h>

/* Follows `struct _TypeName`, which starts with a ParentName. It defines
 * `TypeName`, `TypeNameClass`, a cast named GST_ and TYPE_NAME, and what a
 * plugin needs for GST_ELEMENT_REGISTER (name, plugin). The element then
 * supplies type_name_class_init() and type_name_init(). */
#define GST_XCORR_DEFINE_ELEMENT( \
    name, TypeName, type_name, TYPE_NAME, ParentName, PARENT_TYPE) \
  G_DECLARE_FINAL_TYPE (TypeName, type_name, GST, TYPE_NAME, ParentName) \
  G_DEFINE_FINAL_TYPE (TypeName, type_name, PARENT_TYPE) \
  GST_ELEMENT_REGISTER_DECLARE (name) \
  GST_ELEMENT_REGISTER_DEFINE ( \
      name, #name, GST_RANK_NONE, type_name##_get_type ())
