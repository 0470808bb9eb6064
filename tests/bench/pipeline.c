/* Whole runs from file to file, beside each of their stages alone. */
#include <glib/gstdio.h>

#include "tests/bench/rig.h"
#include "tests/bench/workloads.h"

#define N_ROUNDS 3
#define N_ANTENNAS 28
#define BLOCK_LENGTH 8192
#define DISCARD " ! fakesink async=false"

/* In each line, @ stands for the folder, and # for the length of the input. */
typedef struct {
  const gchar *name;
  gsize index_bytes; /* of all inputs */
  /* Up to two inputs, as they are made on the back end, stored and read. */
  const gchar *makers[2], *stores[2], *readers[2];
  const gchar *element, *sink, *result_reader;
} Job;

static const Job jobs[] = {
  { "correlator", N_ANTENNAS * 192 * 4,
      { "skysimsrc telescope=@/array.toml channels=192 samples=# "
        "slab-size=8192" },
      { "guppisink location=@/in.raw block-samples=8192" },
      { "guppisrc location=@/in.raw" }, "correlator integration-samples=8192",
      "uvh5sink location=@/out.uvh5 telescope=@/array.toml",
      "vissrc location=@/out.uvh5" },
  { "corrmap", 2 * 8192 * 8,
      { "arraytestsrc format=cf32 shape=#x8192 seed=1",
          "arraytestsrc format=cf32 shape=#x8192 seed=2" },
      { "arraysink location=@/a.npy", "arraysink location=@/b.npy" },
      { "arraysrc location=@/a.npy", "arraysrc location=@/b.npy" },
      "corrmap window=11x11", "arraysink location=@/out.npy",
      "arraysrc location=@/out.npy" },
  { "fft", 128 * 128 * 4, { "arraytestsrc shape=#x128x128" },
      { "arraysink location=@/a.npy" }, { "arraysrc location=@/a.npy" },
      "ffttransposer rank=2 crop=32x32", "arraysink location=@/out.npy",
      "arraysrc location=@/out.npy" },
};

typedef struct {
  const gchar *folder, *length;
} Blanks;

/* Returns: (transfer full) */
static gchar *
fill_in (Blanks blanks, const gchar *line)
{
  GString *filled = g_string_new (line);

  g_string_replace (filled, "#", blanks.length, 0);
  g_string_replace (filled, "@", blanks.folder, 0);
  return g_string_free (filled, FALSE);
}

static gdouble
time_line (Blanks blanks, const gchar *line, guint n_rounds)
{
  g_autofree gchar *filled = fill_in (blanks, line);
  gdouble times[N_ROUNDS];

  for (guint i = 0; i < n_rounds; i++)
    times[i] = bench_time_line (filled);
  return bench_median (times, n_rounds);
}

/* Returns: (transfer full): a line that ends with the job's element and @tail.
 */
static gchar *
line_of (const Job *job, const gchar *const *sources, const gchar *settings,
    const gchar *tail)
{
  GString *line = g_string_new (NULL);

  if (sources[1] != NULL)
    g_string_printf (line, "%s %s ! e.reference ", sources[1], settings);
  g_string_append_printf (
      line, "%s %s ! %s name=e%s", sources[0], settings, job->element, tail);
  return g_string_free (line, FALSE);
}

/* The sink alone, on results that wait for it where they were computed. */
static gdouble
time_writing (const Job *job, Blanks blanks, const gchar *settings)
{
  g_autofree gchar *line = line_of (job, job->makers, settings, "");
  g_autofree gchar *source = fill_in (blanks, line);
  g_autofree gchar *queued = g_strconcat ("queue ! ", job->sink, NULL);
  g_autofree gchar *sink = fill_in (blanks, queued);
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();
  g_autoptr (GPtrArray) results = bench_run_source (source, stream);
  gdouble times[N_ROUNDS];

  for (guint i = 0; i < N_ROUNDS; i++)
    times[i] = bench_time_fed_line (sink, stream, results);
  return bench_median (times, N_ROUNDS);
}

/* Returns: (transfer full): the checksum of the result's first plane. */
static gchar *
read_result (const Job *job, const gchar *folder)
{
  g_autoptr (GString) reader = g_string_new (job->result_reader);
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();
  guint64 sum = 0, count = 0;

  g_string_replace (reader, "@", folder, 0);

  g_autoptr (GPtrArray) buffers = bench_run_source (reader->str, stream);
  for (guint i = 0; i < buffers->len; i++) {
    GstBuffer *buffer = buffers->pdata[i];
    GstXcorrLayout layout;
    GstMapInfo map;

    if (!gst_xcorr_info_layout (
            &stream->info, buffer->offset_end - buffer->offset, &layout) ||
        !gst_buffer_map (buffer, &map, GST_MAP_READ))
      bench_die ("the result cannot be read back");
    for (gsize k = 0; k < layout.sizes[0] / sizeof sum; k++)
      sum += ((const guint64 *) map.data)[k] * (2 * count++ + 1);
    gst_buffer_unmap (buffer, &map);
  }
  if (sum == 0)
    bench_die ("the result is empty");
  return g_strdup_printf ("%" G_GINT64_MODIFIER "x", sum);
}

static void
write_telescope (const gchar *folder)
{
  g_autofree gchar *path = g_build_filename (folder, "array.toml", NULL);
  g_autoptr (GString) text = g_string_new (
      "telescope_name = 'Row'\nlatitude = 40.0\nlongitude = -120.0\n"
      "altitude = 1000.0\nantenna_position_frame = 'enu'\n");

  for (gint i = 0; i < N_ANTENNAS; i++)
    g_string_append_printf (text,
        "[[antennas]]\nname = 'a%d'\nnumber = %d\nposition = [%d.0, 0.0, "
        "0.0]\n",
        i, i, 10 * i);
  if (!g_file_set_contents (path, text->str, -1, NULL))
    bench_die ("cannot write %s", path);
}

static void
remove_files (const gchar *folder, const gchar *prefix)
{
  g_autoptr (GDir) listing = g_dir_open (folder, 0, NULL);

  for (const gchar *name; (name = g_dir_read_name (listing)) != NULL;) {
    g_autofree gchar *path = g_build_filename (folder, name, NULL);

    if (g_str_has_prefix (name, prefix))
      (void) g_unlink (path);
  }
}

static gdouble
time_job (const Job *job, Blanks blanks, const gchar *settings)
{
  g_autoptr (GString) storing = g_string_new (NULL);
  g_autoptr (GString) reading = g_string_new (NULL);
  g_autoptr (GString) making = g_string_new (NULL);
  g_autofree gchar *tail = g_strconcat (" ! queue ! ", job->sink, NULL);
  g_autofree gchar *computing = line_of (job, job->makers, settings, DISCARD);
  g_autofree gchar *whole = line_of (job, job->readers, settings, tail);

  for (guint i = 0; i < 2 && job->makers[i] != NULL; i++) {
    g_string_append_printf (
        storing, " %s ! %s", job->makers[i], job->stores[i]);
    g_string_append_printf (
        reading, " %s %s" DISCARD, job->readers[i], settings);
    g_string_append_printf (making, " %s %s" DISCARD, job->makers[i], settings);
  }
  write_telescope (blanks.folder);
  time_line (blanks, storing->str, 1);

  const gdouble read_ms = time_line (blanks, reading->str, N_ROUNDS);
  const gdouble compute_ms = time_line (blanks, computing, N_ROUNDS) -
      time_line (blanks, making->str, N_ROUNDS);
  const gdouble write_ms = time_writing (job, blanks, settings);
  g_autofree gchar *expected = read_result (job, blanks.folder);
  remove_files (blanks.folder, "out.");

  const gdouble whole_ms = time_line (blanks, whole, N_ROUNDS);
  g_autofree gchar *actual = read_result (job, blanks.folder);

  if (!g_str_equal (actual, expected))
    bench_die ("the result from files is not that of the data in them");
  g_printerr ("  alone, in ms: reading %.0f, computing %.0f, writing %.0f; "
              "the run takes %.2f times the slowest\n",
      read_ms, compute_ms, write_ms,
      whole_ms / MAX (read_ms, MAX (compute_ms, write_ms)));
  return whole_ms;
}

gdouble
bench_pipeline (const gchar *settings)
{
  g_auto (GStrv) parts = g_strsplit (settings, ":", 3);
  const Job *job = NULL;
  guint64 gib;

  for (gsize i = 0; i < G_N_ELEMENTS (jobs); i++)
    if (g_strcmp0 (parts[0], jobs[i].name) == 0)
      job = &jobs[i];
  if (job == NULL || parts[1] == NULL ||
      !g_ascii_string_to_unsigned (parts[1], 10, 1, 1024, &gib, NULL))
    bench_die ("'%s' is not correlator:GIB, corrmap:GIB or fft:GIB", settings);

  g_autofree gchar *folder = g_dir_make_tmp ("xcorr-bench-XXXXXX", NULL);
  if (folder == NULL)
    bench_die ("there is no room for files in %s", g_get_tmp_dir ());

  g_autofree gchar *length = g_strdup_printf ("%" G_GUINT64_FORMAT,
      (gib << 30) / job->index_bytes / BLOCK_LENGTH * BLOCK_LENGTH);
  const gdouble time = time_job (
      job, (Blanks){ folder, length }, parts[2] != NULL ? parts[2] : "");
  remove_files (folder, "");
  (void) g_rmdir (folder);
  return time;
}
