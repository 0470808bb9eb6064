#include <math.h>
#include <string.h>

#include "tests/support/contract-private.h"
#include "tests/support/elements.h"
#include "tests/support/numbers.h"

static const TestContract *all_rows;
static guint n_all_rows;

static GstElement *
make_element (const TestContract *row)
{
  g_autoptr (GError) error = NULL;
  GstElement *element = gst_parse_launch (row->element, &error);

  if (error != NULL)
    g_error ("%s: %s", row->element, error->message);
  return gst_object_ref_sink (element);
}

const TestContract *
test_contract_begin (gint index)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GBytes) raw = test_random_bytes (random, TEST_RAW_BYTES);
  const TestContract *row = &all_rows[index];

  test_write_file (TEST_RAW_FILE, g_bytes_get_data (raw, NULL), TEST_RAW_BYTES);
  test_copy_example_array ();
  if (row->prepare != NULL)
    row->prepare ();
  return row;
}

gchar *
test_contract_location (const TestContract *row)
{
  g_autoptr (GstElement) element = make_element (row);
  gchar *location = NULL;

  if (g_object_class_find_property (G_OBJECT_GET_CLASS (element), "location"))
    g_object_get (element, "location", &location, NULL);
  return location;
}

GBytes *
test_contract_digest (const TestRun *run)
{
  const GstXcorrInfo *info = &run->stream->info;

  fail_if (run->error != NULL, "%s", run->error);
  fail_unless (run->buffers->len > 0, "the run gave no buffer");

  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (info);
  g_autofree gchar *caps_text = gst_caps_to_string (caps);
  g_autofree gchar *tag_text = gst_structure_to_string (run->stream->metadata);
  GString *digest = g_string_append (g_string_new (caps_text), tag_text);
  for (guint i = 0; i < info->n_planes; i++) {
    g_autoptr (GBytes) plane = test_run_plane (run, info->planes[i].name);

    g_string_append_len (digest, g_bytes_get_data (plane, NULL),
        (gssize) g_bytes_get_size (plane));
  }
  return g_string_free_to_bytes (digest);
}

static void
assert_close (const GstXcorrPlane *plane, GBytes *actual, GBytes *expected,
    gdouble tolerance)
{
  const XcFormat format = plane->format;
  const gsize size = g_bytes_get_size (expected);
  long double error = 0, power = 0;

  fail_unless_equals_uint64 (g_bytes_get_size (actual), size);
  for (gsize i = 0; i < size / xc_format_size (format) * test_parts_in (format);
       i++) {
    const long double a =
        test_get_part (format, g_bytes_get_data (actual, NULL), i);
    const long double b =
        test_get_part (format, g_bytes_get_data (expected, NULL), i);

    if (a != b && !(isnan (a) && isnan (b)))
      error += (a - b) * (a - b);
    if (isfinite (b))
      power += b * b;
  }
  fail_unless (sqrtl (error) <= tolerance * sqrtl (power),
      "the plane '%s' differs by %g of its RMS", plane->name,
      (gdouble) sqrtl (error / power));
}

void
test_contract_compare_back_ends (
    const TestContract *row, const TestRun *on_cuda, const TestRun *on_cpu)
{
  fail_if (on_cuda->error != NULL, "%s", on_cuda->error);
  fail_if (on_cpu->error != NULL, "%s", on_cpu->error);
  fail_unless (on_cuda->buffers->len > 0 && on_cpu->buffers->len > 0);
  fail_unless (gst_xcorr_stream_is_equal (on_cuda->stream, on_cpu->stream));

  for (guint i = 0; i < on_cpu->stream->info.n_planes; i++) {
    const GstXcorrPlane *plane = &on_cpu->stream->info.planes[i];
    g_autoptr (GBytes) actual = test_run_plane (on_cuda, plane->name);
    g_autoptr (GBytes) expected = test_run_plane (on_cpu, plane->name);

    if (row->tolerance == 0 || xc_format_is_integer (plane->format))
      test_assert_same_bytes (actual, expected);
    else
      assert_close (plane, actual, expected, row->tolerance);
  }
}

static gboolean
has_row (GstElementFactory *factory)
{
  for (guint i = 0; i < n_all_rows; i++) {
    g_autoptr (GstElement) element = make_element (&all_rows[i]);

    if (gst_element_get_factory (element) == factory)
      return TRUE;
  }
  return FALSE;
}

/* Each plugin has a table of its own. */
GST_START_TEST (every_element_has_a_row)
{
  g_autoptr (GstElement) first = make_element (&all_rows[0]);
  GList *features =
      gst_registry_get_feature_list_by_plugin (gst_registry_get (),
          gst_plugin_feature_get_plugin_name (
              GST_PLUGIN_FEATURE (gst_element_get_factory (first))));

  fail_unless (features != NULL, "the plugin was not found");
  for (GList *link = features; link != NULL; link = link->next)
    fail_unless (has_row (link->data),
        "%s needs a row in its plugin's test-contract.c",
        GST_OBJECT_NAME (link->data));
  gst_plugin_feature_list_free (features);
}
GST_END_TEST

void
test_add_contracts (TCase *cases, const TestContract *rows, guint n_rows)
{
  all_rows = rows;
  n_all_rows = n_rows;
  test_register_elements ();
  tcase_add_test (cases, every_element_has_a_row);
  test_contract_add_properties (cases);

  for (gint i = 0; i < (gint) n_rows; i++) {
    g_autoptr (GstElement) element = make_element (&rows[i]);

    g_print ("row %d is %s\n", i, rows[i].element);
    test_contract_add_failures (cases, i);
    if (element->numsinkpads == 0)
      test_contract_add_source (cases, i, element);
    else
      test_contract_add_input (cases, i, &rows[i]);
    if (element->numsrcpads == 0)
      test_contract_add_sink (cases, i);
    test_contract_add_faults (cases, i, &rows[i], element);
  }
}
