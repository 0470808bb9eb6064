/* A target for what only a running element reads: the grammar of its own
 * properties, its lists of numbers, and the records of its checkpoint. */
#include <glib/gstdio.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

#define SAVED "saved"
#define SAVING " checkpoint=" SAVED
#define OUT " ! fakesink name=sink"
#define IMAGE "arraytestsrc shape=6x8"
#define POINTS(count) "randomcatalogsrc box=9 count=" count
#define VOLTAGES "skysimsrc antennas=2 channels=2 samples=16"
#define TEMPLATES "templatesrc location=map.npy map-pixel-angstrom=2 "
/* Sizes between these are allowed, and rightly take long. */
#define MAX_QUICK_SIZE 63
#define MIN_REFUSED_SIZE 2147483647
#define DIGEST_BYTES 16

/* Each line has an element `e`, which gets the settings. */
static const struct {
  const gchar *name, *line, *allowed;
} jobs[] = {
  { "arraytovideo", IMAGE " ! arraytovideo name=e ! fakesink", "color-range" },
  { "channelizer", VOLTAGES " ! channelizer name=e channels=2 taps=2" OUT,
      "delays-ns phase-centre" },
  { "corrmap", IMAGE " ! e.reference " IMAGE " ! corrmap name=e" OUT,
      "window stride search fill no-data" },
  { "fftcorrelate",
      IMAGE " ! e.reference arraytestsrc shape=2x3x3 ! fftcorrelate name=e "
            "rank=2" OUT,
      "lags size format" },
  { "ffttransposer", IMAGE " ! ffttransposer name=e rank=2" OUT,
      "size crop input-indices output-indices input-offset output-offset" },
  { "orientations", TEMPLATES "name=e orientations=input" OUT, "" },
  { "paircount", POINTS ("9") " ! paircount name=e bins=0,1,2" OUT, "box" },
  { "plotsink", "arraytestsrc shape=5 ! plotsink name=e location=output.svg",
      "x-range y-range columns" },
  { "polconverter",
      "skysimsrc content=visibility antennas=3 channels=1 dumps=1 beam=mwa "
      "frequency-hz=2e8 phase-centre=140,40 ! gridder size=8 pixel-arcsec=20 "
      "! imager ! polconverter name=e" OUT,
      "delays" },
  { "randomcatalogsrc", POINTS ("9") " name=e" OUT, "box" },
  { "skysimsrc",
      "skysimsrc name=e content=visibility antennas=2 channels=2 dumps=1" OUT,
      "point-sources ionosphere-arcsec site start-time phase-centre "
      "antenna-gains" },
  { "templatesrc", TEMPLATES "name=e step-deg=90 psi-step-deg=180" OUT,
      "symmetry rot-deg tilt-deg psi-deg defocus-angstrom" },
  { "twopoint",
      POINTS ("20") " seed=2 ! e.randoms " POINTS (
          "9") " ! twopoint name=e bins=0,1,2" OUT,
      "load-rr rr-unchecked" },
  { "resumed-count",
      "arraytestsrc format=f64 shape=40x4 arrays=2 ! paircount name=e "
      "bins=0,0.5,1 regions=2" SAVING OUT,
      "" },
  { "resumed-twopoint",
      "arraytestsrc format=f64 shape=40x4 seed=2 ! e.randoms arraytestsrc "
      "format=f64 shape=20x4 ! twopoint name=e bins=0,0.5,1 regions=2" SAVING
          OUT,
      "" },
  { "resumed-search",
      IMAGE " ! c.reference " TEMPLATES "step-deg=90 psi-step-deg=180 "
            "slab-size=4 ! fftcorrelate name=c rank=2 normalize=noise ! "
            "peaktracker name=e threshold=0" SAVING OUT,
      "" },
};

static gboolean
has_slow_size (const gchar *text)
{
  for (gchar *end; *text != '\0'; text = MAX (end, text + 1)) {
    /* In decimal, unlike strtod(), for 0x300 is two sizes. */
    const guint64 size = g_ascii_strtoull (text, &end, 10);

    if (size > MAX_QUICK_SIZE && size < MIN_REFUSED_SIZE)
      return TRUE;
  }
  return FALSE;
}

static void
write_map (void)
{
  if (!g_file_test ("map.npy", G_FILE_TEST_EXISTS))
    FUZZ_REQUIRE (fuzz_rig_finish (fuzz_rig_new_line (
        "arraytestsrc shape=4x4x4 ! arraysink name=e location=map.npy", "",
        "")));
}

static void
keep_save (GstBus *bus, GstMessage *message, gpointer saves)
{
  gchar *bytes;
  gsize size;

  if (!gst_message_has_name (message, "xcorr-checkpoint"))
    return;
  FUZZ_REQUIRE (g_file_get_contents (SAVED, &bytes, &size, NULL));
  g_ptr_array_add (saves, g_bytes_new_take (bytes, size));
}

/* The checkpoints of an unbroken run, which is made once. */
static const GPtrArray *
saves_of (gsize job)
{
  static GPtrArray *saves[G_N_ELEMENTS (jobs)];

  if (saves[job] != NULL)
    return saves[job];

  g_autoptr (GstElement) pipeline = gst_parse_launch (jobs[job].line, NULL);
  GstBus *bus = GST_ELEMENT_BUS (pipeline);
  saves[job] = g_ptr_array_new ();
  (void) g_unlink (SAVED);
  gst_child_proxy_set (
      GST_CHILD_PROXY (pipeline), "e::checkpoint-interval-s", 0.0, NULL);
  gst_bus_enable_sync_message_emission (bus);
  g_signal_connect (
      bus, "sync-message::element", G_CALLBACK (keep_save), saves[job]);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  gst_message_unref (gst_bus_timed_pop_filtered (
      bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR));
  gst_element_set_state (pipeline, GST_STATE_NULL);
  FUZZ_REQUIRE (saves[job]->len > 0);
  return saves[job];
}

/* Gives the data of record @index, or of the last. */
static guint8 *
find_record (guint8 *bytes, gsize size, guint64 index, guint64 *n_bytes)
{
  guint8 *next = (guint8 *) memchr (bytes, '\n', size) + 1;

  for (guint64 field = 0; field / 2 <= index && next < bytes + size; field++) {
    memcpy (n_bytes, next, sizeof *n_bytes);
    *n_bytes = GUINT64_FROM_LE (*n_bytes);
    next += sizeof *n_bytes + *n_bytes;
  }
  return next - *n_bytes;
}

/* RECORD WORD COUNT VALUE overwrites so many words of 8 bytes, with a double
 * unless the value is an integer. */
static void
edit (guint8 *bytes, gsize size, gchar *line)
{
  guint64 n_bytes = 0;
  guint8 *record =
      find_record (bytes, size, g_ascii_strtoull (line, &line, 10), &n_bytes);
  const guint64 first =
      g_ascii_strtoull (line, &line, 10) % MAX (n_bytes / 8, 1);
  const guint64 count = g_ascii_strtoull (line, &line, 10);
  const gdouble real = g_ascii_strtod (line, NULL);
  const guint64 whole = g_ascii_strtoull (line, &line, 10);

  for (guint64 i = first; i - first < count && i < n_bytes / 8; i++)
    memcpy (record + 8 * i,
        *line == '\0' ? (gconstpointer) &whole : (gconstpointer) &real, 8);
}

/* A line with the number of a save, and then edits. */
static void
write_edited_save (gsize job, FuzzInput input)
{
  const GPtrArray *saves = saves_of (job);
  g_autofree gchar *number = fuzz_take_line (&input);
  GBytes *save = saves->pdata[g_ascii_strtoull (number, NULL, 10) % saves->len];
  const gsize size = g_bytes_get_size (save) - DIGEST_BYTES;
  g_autofree guint8 *bytes = g_memdup2 (g_bytes_get_data (save, NULL), size);

  while (input.size > 0) {
    g_autofree gchar *line = fuzz_take_line (&input);

    edit (bytes, size, line);
  }
  fuzz_write_with_digest (SAVED, (FuzzInput){ bytes, size });
}

/* A job's name and its settings on a line each. Then come the edits if it
 * resumes, or else the file `input`. */
gboolean
fuzz_job (FuzzInput input)
{
  g_autofree gchar *name = fuzz_take_line (&input);
  g_autofree gchar *settings = fuzz_take_line (&input);
  gsize job = 0;

  while (job < G_N_ELEMENTS (jobs) && !g_str_equal (name, jobs[job].name))
    job++;
  if (job == G_N_ELEMENTS (jobs) || strchr (settings, '/') != NULL ||
      (strstr ("corrmap fftcorrelate ffttransposer", name) != NULL &&
          has_slow_size (settings)))
    return FALSE;
  write_map ();
  if (strstr (jobs[job].line, SAVING) != NULL)
    write_edited_save (job, input);
  else
    fuzz_write_file ("input", input);
  return fuzz_rig_finish (
      fuzz_rig_new_line (jobs[job].line, settings, jobs[job].allowed));
}
