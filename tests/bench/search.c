/* A whole template search, with two templates planted in the image. */
#include <glib/gstdio.h>
#include <math.h>

#include "elements/formats/text/sizes.h"
#include "gst/xcorr/caps.h"
#include "kernels/runtime/device.h"
#include "tests/bench/rig.h"
#include "tests/bench/workloads.h"

#define N_PLANTED 2
#define PLANTED_SIGMAS 40
#define TURNS 240
#define CTF "map-pixel-angstrom=1 pixel-angstrom=1 defocus-angstrom=5000"

enum {
  TEMPLATES,
  CORRELATION,
  TRACKING,
  N_ELEMENTS
};

typedef struct {
  guint64 side;
  guint64 sizes[2];
  guint64 n_templates;
  GString *properties[N_ELEMENTS];
  guint64 planted[N_PLANTED];
  guint64 corners[N_PLANTED][2];
  gint64 start_time;
  guint64 n_untimed;
} Search;

static Search
read_search (const gchar *settings)
{
  static const gchar *const prefixes[] = { "templatesrc.", "fftcorrelate.",
    "peaktracker." };
  const gboolean on_cpu = g_strcmp0 (g_getenv ("XCORR_BACKEND"), "cpu") == 0 ||
      xc_device_count (NULL) == 0;
  g_auto (GStrv) parts = g_strsplit (settings, ":", -1);
  Search search = { .n_templates = on_cpu ? 32 : 32768 };
  guint rank = 0;

  if (g_strv_length (parts) < 2 ||
      !g_ascii_string_to_unsigned (
          parts[0], 10, 16, 4096, &search.side, NULL) ||
      !xcorr_sizes_parse ("size", parts[1], 2, search.sizes, &rank, NULL) ||
      MIN (search.sizes[0], search.sizes[1]) < 3 * search.side)
    bench_die ("'%s' is not SIDE:ROWSxCOLUMNS, with a side from 16 to a third "
               "of the image's",
        settings);
  for (guint i = 0; i < N_ELEMENTS; i++)
    search.properties[i] =
        g_string_new (i == TEMPLATES && on_cpu ? "slab-size=8" : "");

  for (GStrv part = parts + 2; *part != NULL; part++) {
    guint i = 0;

    while (i < N_ELEMENTS && !g_str_has_prefix (*part, prefixes[i]))
      i++;
    if (i < N_ELEMENTS)
      g_string_append_printf (
          search.properties[i], " %s", *part + strlen (prefixes[i]));
    else if (!g_ascii_string_to_unsigned (
                 *part, 10, 4, G_MAXINT32, &search.n_templates, NULL))
      bench_die ("'%s' is neither a number of templates from 4 on, nor such "
                 "as fftcorrelate.format=f16",
          *part);
  }

  search.planted[0] = 1;
  search.planted[1] = search.n_templates - 1;
  for (guint k = 0; k < 2; k++) {
    search.corners[0][k] = 3 + k;
    search.corners[1][k] = search.sizes[k] - search.side - 5 - k;
  }
  return search;
}

static GstPadProbeReturn
start_clock (GstPad *pad, GstPadProbeInfo *info, gpointer user_data)
{
  Search *search = user_data;

  search->n_untimed = GST_BUFFER_OFFSET_END (GST_PAD_PROBE_INFO_BUFFER (info));
  search->start_time = g_get_monotonic_time ();
  return GST_PAD_PROBE_REMOVE;
}

/* Runs @line to its end. Returns: (transfer full): the last sample of the sink
 * `out`, if it has one. The clock starts when the first maps reach `timed`. */
static GstSample *
run (const gchar *line, Search *search, gint64 *end_time)
{
  GError *error = NULL;
  g_autoptr (GstElement) pipeline = gst_parse_launch (line, &error);
  GstSample *sample = NULL;

  if (error != NULL)
    bench_die ("%s: %s", line, error->message);

  g_autoptr (GstElement) timed =
      gst_bin_get_by_name (GST_BIN (pipeline), "timed");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "out");
  if (timed != NULL)
    gst_pad_add_probe (timed->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        start_clock, search, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);

  g_autoptr (GstMessage) message =
      gst_bus_timed_pop_filtered (GST_ELEMENT_BUS (pipeline),
          GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  if (end_time != NULL)
    *end_time = g_get_monotonic_time ();
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
    gst_message_parse_error (message, &error, NULL);
    bench_die ("%s", error->message);
  }
  if (sink != NULL)
    g_object_get (sink, "last-sample", &sample, NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return sample;
}

static void
write_file (const gchar *path, gconstpointer data, gsize size)
{
  GError *error = NULL;

  if (!g_file_set_contents (path, data, (gssize) size, &error))
    bench_die ("%s", error->message);
}

/* As in a full search, psi takes steps of 1.5 degrees and is fastest. The views
 * wind round the sphere. A NULL list of @indices counts from 0. */
static void
write_orientations (const Search *search, const guint64 *indices, guint64 count)
{
  const guint64 n_views = search->n_templates / TURNS + 1;
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint64 i = 0; i < count; i++) {
    const guint64 index = indices != NULL ? indices[i] : i;
    const guint64 view = index / TURNS;

    g_string_append_printf (text, "%.2f %.2f %.1f\n",
        fmod (137.5 * (gdouble) view + 20, 360),
        acos (1 - (2 * (gdouble) view + 0.7) / (gdouble) n_views) * 180 / G_PI,
        1.5 * (gdouble) (index % TURNS));
  }
  write_file ("views.txt", text->str, text->len);
}

static gfloat *
take_floats (const gchar *source, gsize count)
{
  g_autofree gchar *line =
      g_strdup_printf ("%s slab-size=%d ! fakesink name=out", source, G_MAXINT);
  g_autoptr (GstSample) sample = run (line, NULL, NULL);
  gfloat *floats = g_new (gfloat, count);

  if (gst_buffer_extract (gst_sample_get_buffer (sample), 0, floats,
          count * sizeof *floats) != count * sizeof *floats)
    bench_die ("the output of %s cannot be read back", source);
  return floats;
}

static void
write_inputs (const Search *search)
{
  const gsize side = search->side;
  const gsize columns = search->sizes[1];
  const gsize n_pixels = search->sizes[0] * columns;
  g_autofree gchar *map = g_strdup_printf (
      "arraytestsrc shape=%zux%zux%zu ! arraysink location=map.npy", side, side,
      side);
  g_autofree gchar *noise =
      g_strdup_printf ("arraytestsrc seed=1 shape=%zu", n_pixels);
  g_autofree gchar *image_line =
      g_strdup_printf ("arraysrc location=image.raw format=f32 shape=%zux%zu ! "
                       "arraysink location=image.npy",
          n_pixels / columns, columns);

  run (map, NULL, NULL);
  write_orientations (search, search->planted, N_PLANTED);

  g_autofree gfloat *image = take_floats (noise, n_pixels);
  g_autofree gfloat *templates =
      take_floats ("templatesrc location=map.npy orientations=views.txt " CTF,
          N_PLANTED * side * side);
  for (gsize n = 0; n < N_PLANTED; n++) {
    const gfloat *template = templates + n * side * side;
    gfloat *corner =
        image + search->corners[n][0] * columns + search->corners[n][1];
    gdouble energy = 0;

    for (gsize i = 0; i < side * side; i++)
      energy += template[i] * template[i];
    for (gsize i = 0; i < side * side; i++)
      corner[i / side * columns + i % side] +=
          (gfloat) (template[i] * PLANTED_SIGMAS / sqrt (energy));
  }
  write_file ("image.raw", image, n_pixels * sizeof *image);
  run (image_line, NULL, NULL);
  write_orientations (search, NULL, search->n_templates);
}

static void
read_column (GstSample *sample, const gchar *name, gpointer cells, gsize size)
{
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  GstXcorrInfo info;
  GstXcorrLayout layout;

  if (!gst_xcorr_info_from_caps (&info, gst_sample_get_caps (sample), NULL) ||
      !gst_xcorr_info_layout (&info,
          GST_BUFFER_OFFSET_END (buffer) - GST_BUFFER_OFFSET (buffer), &layout))
    bench_die ("the search's result cannot be read");

  const gint plane = gst_xcorr_info_find_plane (&info, name);
  if (layout.sizes[plane] != size ||
      gst_buffer_extract (buffer, layout.offsets[plane], cells, size) != size)
    bench_die (
        "the search did not find exactly the %d planted peaks", N_PLANTED);
}

static void
check (const Search *search, GstSample *result)
{
  const guint64 centre = search->side / 2;
  gdouble y[N_PLANTED], x[N_PLANTED];
  gint32 templates[N_PLANTED];

  read_column (result, "y", y, sizeof y);
  read_column (result, "x", x, sizeof x);
  read_column (result, "template", templates, sizeof templates);
  for (guint i = 0; i < N_PLANTED; i++) {
    const guint n = y[i] > y[1 - i];
    const gdouble row = (gdouble) (search->corners[n][0] + centre);
    const gdouble column = (gdouble) (search->corners[n][1] + centre);

    if (!(hypot (y[i] - row, x[i] - column) < 0.5) ||
        (guint64) templates[i] != search->planted[n])
      bench_die ("template %d was found at %g, %g, but %" G_GUINT64_FORMAT
                 " is at %g, %g",
          templates[i], y[i], x[i], search->planted[n], row, column);
  }
}

gdouble
bench_search (const gchar *settings)
{
  static const gchar *const files[] = { "map.npy", "image.npy", "image.raw",
    "views.txt" };
  Search search = read_search (settings);
  g_autofree gchar *home = g_get_current_dir ();
  g_autofree gchar *folder = g_dir_make_tmp ("xcorr-bench-XXXXXX", NULL);
  g_autofree gchar *line = g_strdup_printf (
      "templatesrc location=map.npy micrograph=image.npy "
      "orientations=views.txt " CTF " %s ! c.sink "
      "arraysrc location=image.npy ! c.reference "
      "fftcorrelate name=c rank=2 size=fast origin=centre "
      "clip-sigma=5 whiten=reference normalize=noise %s ! "
      "peaktracker name=timed score=raw threshold=%d exclusion-radius=%u %s ! "
      "fakesink name=out",
      search.properties[TEMPLATES]->str, search.properties[CORRELATION]->str,
      PLANTED_SIGMAS / 4, (guint) search.side,
      search.properties[TRACKING]->str);
  gint64 end_time = 0;

  if (folder == NULL || g_chdir (folder) != 0)
    bench_die ("there is no folder for the map and the image; set TMPDIR");
  write_inputs (&search);

  g_autoptr (GstSample) result = run (line, &search, &end_time);
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    g_unlink (files[i]);
  if (g_chdir (home) != 0 || g_rmdir (folder) != 0)
    g_printerr ("xcorr-bench: %s is left behind\n", folder);
  for (guint i = 0; i < N_ELEMENTS; i++)
    g_string_free (search.properties[i], TRUE);

  check (&search, result);
  if (search.n_untimed >= search.n_templates)
    bench_die ("all maps came in one buffer; ask for more templates");
  return (gdouble) (end_time - search.start_time) / 1000 /
      (gdouble) (search.n_templates - search.n_untimed);
}
