#include "tests/support/elements.h"

void
test_register_elements (void)
{
  gst_element_register (NULL, "testcopy", GST_RANK_NONE, test_copy_get_type ());
  gst_element_register (
      NULL, "testimages", GST_RANK_NONE, test_images_get_type ());
  gst_element_register (NULL, "testjoin", GST_RANK_NONE, test_join_get_type ());
  gst_element_register (NULL, "testsink", GST_RANK_NONE, test_sink_get_type ());
}
