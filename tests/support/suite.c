#include "tests/support/suite.h"

#include <dlfcn.h>
#include <ftw.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "gst/xcorr/stream.h"

#define EXIT_SKIPPED 77

static gchar *case_folder;

XcBackend
test_backend (void)
{
  return g_strcmp0 (g_getenv ("XCORR_BACKEND"), "cuda") == 0 ? XC_BACKEND_CUDA
                                                             : XC_BACKEND_CPU;
}

gboolean
test_takes_row (gint row)
{
  const gchar *share = g_getenv ("XCORR_ROWS");
  gchar *slash;

  if (share == NULL)
    return TRUE;

  const guint64 first = g_ascii_strtoull (share, &slash, 10);
  const guint64 step =
      *slash == '/' ? g_ascii_strtoull (slash + 1, NULL, 10) : 0;
  if (first >= step)
    g_error ("XCORR_ROWS is '%s', but it must be such as 0/4", share);
  return row % step == first;
}

static int
remove_entry (
    const char *path, const struct stat *status, int kind, struct FTW *walk)
{
  return remove (path);
}

static void
leave_folder (void)
{
  if (case_folder != NULL && g_chdir (g_get_tmp_dir ()) == 0)
    nftw (case_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  g_clear_pointer (&case_folder, g_free);
}

static void
enter_folder (void)
{
  /* A case that failed has not left its own. */
  leave_folder ();
  case_folder = g_dir_make_tmp ("xcorr-test-XXXXXX", NULL);
  fail_unless (case_folder != NULL && g_chdir (case_folder) == 0);
}

#ifdef __SANITIZE_ADDRESS__
/* GLib's constructor makes a table of quarks, and never frees it once it is
 * outgrown; GStreamer does the same with its list of log functions. So leaks
 * count only from when both are ready. A suppression would need the slow
 * unwinder, as GLib has no frame pointers. */
static void (*const before_libraries) (void)
    __attribute__ ((section (".preinit_array"), used)) = __lsan_disable;
#endif

static void
count_leaks (gboolean counts)
{
#ifdef __SANITIZE_ADDRESS__
  (counts ? __lsan_enable : __lsan_disable) ();
#endif
}

void
test_swap_log_function (GstLogFunction old, GstLogFunction next, gpointer data)
{
  count_leaks (FALSE);
  gst_debug_remove_log_function (old);
  gst_debug_add_log_function (next, data, NULL);
  count_leaks (TRUE);
}

/* The plugin scanner and gst-launch-1.0 can load a sanitized plugin only if the
 * sanitizer came first. Their own leaks are not ours. */
static void
pass_sanitizer_to_children (void)
{
  const void *symbol = dlsym (RTLD_DEFAULT, "__asan_init");
  Dl_info library;

  if (symbol == NULL || dladdr (symbol, &library) == 0)
    return;
  g_setenv ("LD_PRELOAD", library.dli_fname, TRUE);
  g_setenv ("ASAN_OPTIONS", "detect_leaks=0:allocator_may_return_null=1", TRUE);
}

int
test_main (int argc, char **argv, void (*add_cases) (TCase *cases))
{
  XcError why_none;

  /* Neither CUDA nor OpenMP survives a fork. */
  g_setenv ("CK_FORK", "no", TRUE);
  g_setenv ("XCORR_BACKEND", "cpu", FALSE);
  pass_sanitizer_to_children ();
  gst_check_init (&argc, &argv);
  count_leaks (TRUE);
  gst_xcorr_init ();
  if (test_backend () == XC_BACKEND_CUDA && xc_device_count (&why_none) == 0) {
    g_print ("skipped: %s\n", why_none.message);
    return EXIT_SKIPPED;
  }

  g_autofree gchar *name = g_path_get_basename (argv[0]);
  Suite *suite = suite_create (name);
  TCase *cases = tcase_create ("all");
  suite_add_tcase (suite, cases);
  tcase_add_checked_fixture (cases, enter_folder, leave_folder);
  add_cases (cases);

  const int n_failed = gst_check_run_suite (suite, name, argv[0]);
  leave_folder ();
  return n_failed > 0;
}

int
test_main_cuda (int argc, char **argv, void (*add_cases) (TCase *cases))
{
  if (test_backend () == XC_BACKEND_CUDA)
    return test_main (argc, argv, add_cases);
  g_print ("skipped: these cases need XCORR_BACKEND=cuda\n");
  return EXIT_SKIPPED;
}

static gint
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(gchar *const *) a, *(gchar *const *) b);
}

gchar *
test_list_files (void)
{
  g_autoptr (GDir) folder = g_dir_open (".", 0, NULL);
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);

  for (const gchar *name; (name = g_dir_read_name (folder)) != NULL;)
    g_ptr_array_add (names, g_strdup (name));
  g_ptr_array_sort (names, compare_names);
  g_ptr_array_add (names, NULL);
  return g_strjoinv (" ", (gchar **) names->pdata);
}

void
test_write_file (const gchar *path, gconstpointer data, gssize size)
{
  /* Some releases of GLib do not truncate a file that exists. */
  (void) g_unlink (path);
  fail_unless (g_file_set_contents_full (
                   path, data, size, G_FILE_SET_CONTENTS_NONE, 0644, NULL),
      "cannot write %s", path);
}

GBytes *
test_read_file (const gchar *path)
{
  gchar *data = NULL;
  gsize size = 0;

  fail_unless (
      g_file_get_contents (path, &data, &size, NULL), "cannot read %s", path);
  return g_bytes_new_take (data, size);
}

gchar *
test_source_path (const gchar *name)
{
  const gchar *root = g_getenv ("XCORR_SOURCE_ROOT");

  if (root == NULL)
    g_error ("XCORR_SOURCE_ROOT must name the checkout, as it does in Meson");
  return g_build_filename (root, name, NULL);
}

void
test_copy_example_array (void)
{
  g_autofree gchar *path = test_source_path ("examples/array.toml");
  g_autoptr (GBytes) text = test_read_file (path);

  test_write_file ("array.toml", g_bytes_get_data (text, NULL),
      (gssize) g_bytes_get_size (text));
}

GBytes *
test_random_bytes (GRand *random, gsize size)
{
  guint32 *words = g_new (guint32, size / sizeof *words + 1);

  for (gsize i = 0; i <= size / sizeof *words; i++)
    words[i] = g_rand_int (random);
  return g_bytes_new_take (words, size);
}

void
test_assert_same_bytes (GBytes *actual, GBytes *expected)
{
  gsize size;
  const guint8 *got = g_bytes_get_data (actual, &size);
  const guint8 *wanted = g_bytes_get_data (expected, NULL);

  fail_unless_equals_uint64 (size, g_bytes_get_size (expected));
  for (gsize i = 0; i < size; i++)
    if (got[i] != wanted[i])
      fail ("byte %zu of %zu is %u, not %u", i, size, got[i], wanted[i]);
}

void
test_assert_mentions (const gchar *text, const gchar *part)
{
  fail_unless (text != NULL && strstr (text, part) != NULL,
      "'%s' does not mention '%s'", GST_STR_NULL (text), part);
}

void
test_assert_old (const gchar *path)
{
  g_autoptr (GBytes) found = test_read_file (path);
  g_autoptr (GBytes) old = g_bytes_new_static (TEST_OLD, sizeof TEST_OLD - 1);

  test_assert_same_bytes (found, old);
}

static XcContext *case_context;
/* A case may set these to force a slower kernel. */
static const gchar *const switches[] = { "XCORR_CPU_LEVEL",
  "XCORR_CUDA_PORTABLE" };
static const gchar *usual_values[G_N_ELEMENTS (switches)];

static void
open_context (void)
{
  fail_unless (xc_context_open (case_context, test_backend (), 0));
}

static void
close_context (void)
{
  xc_context_close (case_context);
  for (gsize i = 0; i < G_N_ELEMENTS (switches); i++)
    if (usual_values[i] != NULL)
      g_setenv (switches[i], usual_values[i], TRUE);
    else
      g_unsetenv (switches[i]);
}

void
test_open_for_each_case (TCase *cases, XcContext *context)
{
  case_context = context;
  for (gsize i = 0; i < G_N_ELEMENTS (switches); i++)
    usual_values[i] = g_intern_string (g_getenv (switches[i]));
  tcase_add_checked_fixture (cases, open_context, close_context);
}
