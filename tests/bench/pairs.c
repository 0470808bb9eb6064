#include <math.h>

#include "plugin/content/catalog.h"
#include "tests/bench/rig.h"
#include "tests/bench/workloads.h"
#include "tests/support/naive-pairs.h"

#define N_ROUNDS 7
#define PATIENCE_MS 3000
/* How many pairs the check gives to the brute force. */
#define NAIVE_PAIRS 2e7
#define BOX_SIDE 1000
#define DEGREE (G_PI / 180)

typedef struct {
  const gchar *name;
  gdouble ra_deg, dec_deg, near, far; /* of a wedge; all 0 for the box */
  gboolean is_clustered;
} Volume;

static const Volume volumes[] = {
  { "wedge-a", 18, 18, 1346, 1577, FALSE },
  { "wedge-b", 120, 60, 1500, 2150, FALSE },
  { "box", 0, 0, 0, 0, FALSE },
  { "haloes", 0, 0, 0, 0, TRUE },
};

typedef struct {
  const Volume *volume;
  gdouble weights[2]; /* their range, or 0 for none */
  gsize sizes[2];     /* the second is 0 for an auto count */
  NaivePoint *points[2];
  NaivePairSetup setup;
  gdouble *edges[2];
  GString *element;
  gsize sums_offset;
} Job;

static void
place_in_wedge (GRand *random, const Volume *wedge, gdouble position[3])
{
  const gdouble ra = g_rand_double (random) * wedge->ra_deg;
  const gdouble sine = g_rand_double (random) * sin (wedge->dec_deg * DEGREE);
  const gdouble cube =
      g_rand_double_range (random, pow (wedge->near, 3), pow (wedge->far, 3));

  naive_sky_position (ra, asin (sine) / DEGREE, cbrt (cube), position);
}

/* Halo k has a share of 1/k of the points, and its density falls as r^-2. */
static void
place_in_halo (GRand *random, const NaivePoint *centres, gsize n_centres,
    gdouble position[3])
{
  const gsize halo = (gsize) pow ((gdouble) n_centres, g_rand_double (random));
  const gdouble ra = g_rand_double (random) * 360;
  const gdouble dec = asin (g_rand_double_range (random, -1, 1)) / DEGREE;

  naive_sky_position (
      ra, dec, g_rand_double (random) * 5 / cbrt ((gdouble) halo), position);
  for (gint axis = 0; axis < 3; axis++)
    position[axis] += centres[halo - 1].position[axis];
}

static NaivePoint *
make_points (const Job *job, guint set)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (set);
  const gsize n_centres = job->sizes[set] / 10;
  NaivePoint *points = g_new0 (NaivePoint, job->sizes[set]);

  for (gsize i = 0; i < job->sizes[set]; i++) {
    gdouble *position = points[i].position;

    if (job->volume->far > 0)
      place_in_wedge (random, job->volume, position);
    else if (job->volume->is_clustered && i >= n_centres && n_centres > 0)
      place_in_halo (random, points, n_centres, position);
    else
      for (gint axis = 0; axis < 3; axis++)
        position[axis] = g_rand_double (random) * BOX_SIDE;
    points[i].weight = job->weights[1] > 0
        ? g_rand_double_range (random, job->weights[0], job->weights[1])
        : 1;
  }
  return points;
}

/* A catalogue in ordinary host memory, as an application would have it. */
static GstBuffer *
make_catalog (const Job *job, guint set, gsize size, GstCaps **caps)
{
  const guint roles = 1 << GST_XCORR_ROLE_X | 1 << GST_XCORR_ROLE_Y |
      1 << GST_XCORR_ROLE_Z | (job->weights[1] > 0) << GST_XCORR_ROLE_W;
  GstXcorrInfo info;
  GstXcorrLayout layout;

  if (!gst_xcorr_catalog_init (&info, roles, size, NULL) ||
      !gst_xcorr_info_layout (&info, size, &layout))
    bench_die ("a catalogue cannot have %zu rows", size);

  guint8 *data = g_malloc0 (layout.size);
  for (guint plane = 0; plane < info.n_planes; plane++)
    for (gsize i = 0; i < size; i++)
      ((gdouble *) (data + layout.offsets[plane]))[i] = plane < 3
          ? job->points[set][i].position[plane]
          : job->points[set][i].weight;
  *caps = gst_xcorr_info_to_caps (&info);
  return gst_buffer_new_wrapped (data, layout.size);
}

typedef struct {
  GPtrArray *buffers;
  GstCaps *caps[2];
  GstBuffer *reference;
} Input;

static Input
make_input (const Job *job, gsize first_size)
{
  Input input = { .buffers = g_ptr_array_new_with_free_func (
                      (GDestroyNotify) gst_buffer_unref) };

  g_ptr_array_add (
      input.buffers, make_catalog (job, 0, first_size, &input.caps[0]));
  if (job->sizes[1] > 0)
    input.reference = make_catalog (job, 1, job->sizes[1], &input.caps[1]);
  return input;
}

static void
clear_input (Input *input)
{
  g_ptr_array_unref (input->buffers);
  gst_clear_caps (&input->caps[0]);
  gst_clear_caps (&input->caps[1]);
  gst_clear_buffer (&input->reference);
}

/* A new element each time, so its planning and allocations are timed too. */
static GstBuffer *
count_once (Job *job, const Input *input, gdouble *time)
{
  BenchRig *rig = bench_rig_start (job->element->str, input->caps[0]);
  const gint64 start = g_get_monotonic_time ();

  if (input->reference != NULL)
    bench_rig_send_whole_reference (rig, input->caps[1], input->reference);
  bench_rig_push (rig, input->buffers, 1);
  bench_rig_wait (rig);
  *time = (gdouble) (g_get_monotonic_time () - start) / 1000;
  job->sums_offset = bench_rig_plane_offset (rig, "wsum");
  return bench_rig_finish (rig);
}

/* Leaving some points out must take away just their pairs. */
static void
check (Job *job, GstBuffer *all)
{
  const gsize n_others = job->sizes[job->sizes[1] > 0];
  const gsize n_left_out =
      CLAMP ((gsize) (NAIVE_PAIRS / (gdouble) n_others), 1, job->sizes[0] / 2);
  const gsize n_kept = job->sizes[0] - n_left_out;
  const NaivePoint *left_out = job->points[0] + n_kept;
  const gboolean is_auto = job->sizes[1] == 0;
  Input input = make_input (job, n_kept);
  gdouble time;
  g_autoptr (GstBuffer) kept = count_once (job, &input, &time);
  g_autoptr (NaivePairCounts) across = naive_count_pairs (&job->setup, left_out,
      n_left_out, job->points[!is_auto], is_auto ? n_kept : n_others);
  g_autoptr (NaivePairCounts) among = naive_count_pairs (
      &job->setup, left_out, is_auto ? n_left_out : 0, NULL, 0);
  const gsize sums_offset = job->sums_offset;
  GstMapInfo maps[2];
  guint64 total = 0;

  if (!gst_buffer_map (all, &maps[0], GST_MAP_READ) ||
      !gst_buffer_map (kept, &maps[1], GST_MAP_READ))
    bench_die ("the counts cannot be read back");
  for (gsize bin = 0; bin < across->n_bins; bin++) {
    const guint64 n_pairs = ((const guint64 *) maps[1].data)[bin] +
        across->n_pairs[bin] + among->n_pairs[bin];
    const gdouble sum = ((const gdouble *) (maps[1].data + sums_offset))[bin] +
        across->weight_sums[bin] + among->weight_sums[bin];

    if (((const guint64 *) maps[0].data)[bin] != n_pairs ||
        !(fabs (((const gdouble *) (maps[0].data + sums_offset))[bin] - sum) <=
            1e-10 * sum))
      bench_die ("bin %zu lacks its %" G_GUINT64_FORMAT " pairs of weight %g",
          bin, n_pairs, sum);
    total += n_pairs;
  }
  g_printerr ("  %.3g pairs\n", (gdouble) total);
  gst_buffer_unmap (all, &maps[0]);
  gst_buffer_unmap (kept, &maps[1]);
  clear_input (&input);
}

static void
add_binning (Job *job, const gchar *text)
{
  g_auto (GStrv) parts = g_strsplit (text, ":", 0);
  const guint binning = job->setup.n_binnings++;

  if (g_strv_length (parts) != 4 || binning >= G_N_ELEMENTS (job->edges))
    bench_die ("'%s' is not one of two binnings such as lin:0:10:5", text);

  const gdouble low = g_ascii_strtod (parts[1], NULL);
  const gdouble high = g_ascii_strtod (parts[2], NULL);
  const guint n_bins = (guint) g_ascii_strtoull (parts[3], NULL, 10);
  gdouble *edges = g_new (gdouble, n_bins + 1);
  for (guint i = 0; i <= n_bins; i++)
    edges[i] = g_str_equal (parts[0], "log")
        ? low * pow (high / low, (gdouble) i / n_bins)
        : low + (high - low) * i / n_bins;
  job->setup.edges[binning] = job->edges[binning] = edges;
  job->setup.n_bins[binning] = n_bins;
  g_string_append_printf (
      job->element, " %s=%s", binning == 0 ? "bins" : "bins2", text);
}

static void
read_pair (const gchar *text, gdouble numbers[2])
{
  gchar *end;

  numbers[0] = g_ascii_strtod (text, &end);
  numbers[1] = *end != '\0' ? g_ascii_strtod (end + 1, NULL) : 0;
}

static Job
read_job (GStrv parts)
{
  Job job = { .element = g_string_new ("paircount name=timed") };
  gdouble sizes[2];

  for (gsize i = 0; g_strv_length (parts) > 3 && i < G_N_ELEMENTS (volumes);
       i++)
    if (g_str_equal (parts[0], volumes[i].name))
      job.volume = &volumes[i];
  if (job.volume == NULL)
    bench_die ("pairs: needs VOLUME/COUNT[,COUNT]/MODE/BINS, where the volume "
               "is wedge-a, wedge-b, box or haloes");
  read_pair (parts[1], sizes);
  for (guint set = 0; set < 2; set++)
    job.sizes[set] = (gsize) sizes[set];

  const gboolean is_box = job.volume->far == 0;
  job.setup.mode = parts[2];
  job.setup.los = is_box ? "z" : "midpoint";
  for (gint axis = 0; is_box && axis < 3; axis++)
    job.setup.box[axis] = BOX_SIDE;
  g_string_append_printf (job.element, " mode=%s %s", parts[2],
      is_box ? "box=" G_STRINGIFY (BOX_SIDE) : "");

  for (gchar **part = parts + 3; *part != NULL; part++)
    if (g_str_has_prefix (*part, "weights="))
      read_pair (strchr (*part, '=') + 1, job.weights);
    else if (strchr (*part, '=') != NULL)
      g_string_append_printf (job.element, " %s", *part);
    else
      add_binning (&job, *part);
  return job;
}

gdouble
bench_pairs (const gchar *settings)
{
  g_auto (GStrv) parts = g_strsplit (settings, "/", 0);
  Job job = read_job (parts);
  gdouble times[N_ROUNDS], spent = 0;
  gsize n_rounds = 0;

  for (guint set = 0; set < 2; set++)
    job.points[set] = make_points (&job, set);

  Input input = make_input (&job, job.sizes[0]);
  g_autoptr (GstBuffer) counts = count_once (&job, &input, &times[0]);
  while (n_rounds == 0 || (n_rounds < N_ROUNDS && spent < PATIENCE_MS)) {
    gst_buffer_unref (counts);
    counts = count_once (&job, &input, &times[n_rounds]);
    spent += times[n_rounds++];
  }
  clear_input (&input);
  check (&job, counts);

  for (guint i = 0; i < 2; i++) {
    g_free (job.points[i]);
    g_free (job.edges[i]);
  }
  g_string_free (job.element, TRUE);
  return bench_median (times, n_rounds);
}
