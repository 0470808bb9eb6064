/* Simulates an array that looks near a source, correlates its voltages and
 * writes UVH5. Then it reads the file back, finds the source in the
 * visibilities and compares it with the truth. */
#include <gst/gst.h>
#include <hdf5.h>
#include <math.h>
#include <stdlib.h>

#define N_ANTENNAS 16
#define N_CHANNELS 8
#define N_SAMPLES 262144
#define N_INTEGRATIONS 4
#define CENTRE_RA 141.5 /* degrees */
#define CENTRE_DEC 35.0
#define SOURCE_RA 141.62
#define SOURCE_DEC 35.06
#define FLUX_JY 2.0
#define SEFD_JY 100.0
#define SCALE 3 /* counts for the square root of a jansky */

#define N_PRODUCTS 4 /* XX, XY, YX, YY */
#define SPEED_OF_LIGHT 299792458.0
#define DEGREE (G_PI / 180)
#define ARCSECOND (DEGREE / 3600)
#define SEARCH_RADIUS (900 * ARCSECOND)
#define SEARCH_STEPS 25
#define ALLOWED_SIGMAS 5
/* The Earth's motion stretches the sky by up to a part in 10000. */
#define ABERRATION 1e-4

/* One baseline in one channel and integration. */
typedef struct {
  double u, v, w;         /* wavelengths */
  double real, imaginary; /* janskys */
} Visibility;

/* l and m are east and north of the phase centre. */
typedef struct {
  double l, m, flux_jy;
} Source;

static GstElement *
make_pipeline (const char *path, GError **error)
{
  /* The program never sets a locale, so %f writes a point. */
  g_autofree char *line = g_strdup_printf (
      "skysimsrc antennas=%d channels=%d samples=%d phase-centre=%f,%f "
      "point-sources=%f,%f,%f sefd-jy=%f scale=%d slab-size=16384 "
      "! correlator name=correlator integration-samples=%d "
      "! uvh5sink name=sink",
      N_ANTENNAS, N_CHANNELS, N_SAMPLES, CENTRE_RA, CENTRE_DEC, SOURCE_RA,
      SOURCE_DEC, FLUX_JY, SEFD_JY, SCALE, N_SAMPLES / N_INTEGRATIONS);
  GstElement *pipeline =
      gst_parse_launch_full (line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);

  if (pipeline == NULL)
    return NULL;
  gst_child_proxy_set (
      GST_CHILD_PROXY (pipeline), "sink::location", path, NULL);
  return gst_object_ref_sink (pipeline);
}

static void
print_speed (GstElement *pipeline, double seconds)
{
  g_autoptr (GstElement) correlator =
      gst_bin_get_by_name (GST_BIN (pipeline), "correlator");
  g_auto (GValue) backend = G_VALUE_INIT;

  g_object_get_property (G_OBJECT (correlator), "active-backend", &backend);

  g_autofree char *name = gst_value_serialize (&backend);
  g_print ("back end   %s\n", name);
  g_print ("rate       %.0f million samples/s, simulated, correlated and "
           "written in %.2f s\n",
      2e-6 * N_ANTENNAS * N_CHANNELS * N_SAMPLES / seconds, seconds);
}

static gboolean
observe (const char *path, GError **error)
{
  g_autoptr (GstElement) pipeline = make_pipeline (path, error);

  if (pipeline == NULL)
    return FALSE;

  /* If it cannot start, the reason is on the bus. */
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  const gboolean has_started =
      gst_element_set_state (pipeline, GST_STATE_PAUSED) !=
      GST_STATE_CHANGE_FAILURE;
  const gint64 start = g_get_monotonic_time ();
  if (has_started)
    gst_element_set_state (pipeline, GST_STATE_PLAYING);

  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  const gboolean succeeded = GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS;
  if (succeeded)
    print_speed (pipeline, (double) (g_get_monotonic_time () - start) / 1e6);
  else
    gst_message_parse_error (message, error, NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return succeeded;
}

/* Returns: (transfer full) (nullable): a dataset's @count values. */
static double *
read_dataset (hid_t file, const char *name, hid_t type, size_t count)
{
  const hid_t dataset = H5Dopen2 (file, name, H5P_DEFAULT);
  const hid_t space = H5Dget_space (dataset);
  double *values = g_malloc_n (count, H5Tget_size (type));

  if (H5Sget_simple_extent_npoints (space) != (hssize_t) count ||
      H5Dread (dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0)
    g_clear_pointer (&values, g_free);
  H5Sclose (space);
  H5Dclose (dataset);
  return values;
}

/* Returns: (transfer full) (nullable): the mean of XX and YY on each baseline
 * between two antennas. */
static GArray *
read_visibilities (hid_t file, hid_t complex_type)
{
  const size_t n_rows = N_INTEGRATIONS * N_ANTENNAS * (N_ANTENNAS + 1) / 2;
  /* The file holds sums of squared counts. */
  const double unit = 2.0 * SCALE * SCALE * N_SAMPLES / N_INTEGRATIONS;
  g_autofree double *frequencies =
      read_dataset (file, "Header/freq_array", H5T_NATIVE_DOUBLE, N_CHANNELS);
  g_autofree double *uvws =
      read_dataset (file, "Header/uvw_array", H5T_NATIVE_DOUBLE, 3 * n_rows);
  g_autofree double *data = read_dataset (
      file, "Data/visdata", complex_type, n_rows * N_CHANNELS * N_PRODUCTS);

  if (frequencies == NULL || uvws == NULL || data == NULL)
    return NULL;

  GArray *visibilities = g_array_new (FALSE, FALSE, sizeof (Visibility));
  for (size_t i = 0; i < n_rows * N_CHANNELS; i++) {
    const double *uvw = &uvws[3 * (i / N_CHANNELS)];
    const double *xx = &data[2 * N_PRODUCTS * i];
    const double *yy = &xx[2 * (N_PRODUCTS - 1)];
    const double waves = frequencies[i % N_CHANNELS] / SPEED_OF_LIGHT;
    const Visibility visibility = { uvw[0] * waves, uvw[1] * waves,
      uvw[2] * waves, (xx[0] + yy[0]) / unit, (xx[1] + yy[1]) / unit };

    if (uvw[0] != 0 || uvw[1] != 0)
      g_array_append_val (visibilities, visibility);
  }
  return visibilities;
}

static GArray *
read_file (const char *path)
{
  H5Eset_auto2 (H5E_DEFAULT, NULL, NULL);

  const hid_t file = H5Fopen (path, H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t complex_type = H5Tcreate (H5T_COMPOUND, 2 * sizeof (double));
  H5Tinsert (complex_type, "r", 0, H5T_NATIVE_DOUBLE);
  H5Tinsert (complex_type, "i", sizeof (double), H5T_NATIVE_DOUBLE);

  GArray *visibilities = read_visibilities (file, complex_type);
  H5Tclose (complex_type);
  H5Fclose (file);
  return visibilities;
}

/* One pixel of the dirty image. */
static Source
look_at (const GArray *visibilities, double l, double m)
{
  const double n = sqrt (1 - l * l - m * m);
  double sum = 0;

  for (guint i = 0; i < visibilities->len; i++) {
    const Visibility *each = &g_array_index (visibilities, Visibility, i);
    const double phase =
        2 * G_PI * (each->u * l + each->v * m + each->w * (n - 1));

    sum += each->real * cos (phase) + each->imaginary * sin (phase);
  }
  return (Source){ l, m, sum / visibilities->len };
}

static Source
brightest_near (
    const GArray *visibilities, Source middle, double step, int n_steps)
{
  Source best = { .flux_jy = -INFINITY };

  for (int east = -n_steps; east <= n_steps; east++)
    for (int north = -n_steps; north <= n_steps; north++) {
      const Source pixel = look_at (
          visibilities, middle.l + east * step, middle.m + north * step);

      if (pixel.flux_jy > best.flux_jy)
        best = pixel;
    }
  return best;
}

/* Images the field, and then closes in on its brightest pixel. */
static Source
find_source (const GArray *visibilities)
{
  const double step = SEARCH_RADIUS / SEARCH_STEPS;
  Source best =
      brightest_near (visibilities, (Source){ 0 }, step, SEARCH_STEPS);

  for (int halvings = 1; halvings <= 12; halvings++)
    best = brightest_near (visibilities, best, ldexp (step, -halvings), 2);
  return best;
}

static Source
true_source (void)
{
  const double ra = (SOURCE_RA - CENTRE_RA) * DEGREE;
  const double dec = SOURCE_DEC * DEGREE;
  const double centre = CENTRE_DEC * DEGREE;

  return (Source){ cos (dec) * sin (ra),
    sin (dec) * cos (centre) - cos (dec) * sin (centre) * cos (ra), FLUX_JY };
}

static void
print_source (const char *label, Source source)
{
  const double centre = CENTRE_DEC * DEGREE;
  const double n = sqrt (1 - source.l * source.l - source.m * source.m);
  const double ra =
      atan2 (source.l, n * cos (centre) - source.m * sin (centre));
  const double dec = asin (source.m * cos (centre) + n * sin (centre));

  g_print ("%-10s %.3f Jy at RA %.5f, Dec %.5f degrees\n", label,
      source.flux_jy, CENTRE_RA + ra / DEGREE, dec / DEGREE);
}

/* The radiometer equation for the mean of all baselines, with the noise of the
 * source itself. */
static double
flux_noise_jy (void)
{
  return sqrt ((FLUX_JY * FLUX_JY + 2 * FLUX_JY * SEFD_JY / N_ANTENNAS +
                   SEFD_JY * SEFD_JY / (N_ANTENNAS * (N_ANTENNAS - 1))) /
      (2.0 * N_CHANNELS * N_SAMPLES));
}

static double
position_noise (const GArray *visibilities)
{
  double uu = 0, vv = 0;

  for (guint i = 0; i < visibilities->len; i++) {
    uu += pow (g_array_index (visibilities, Visibility, i).u, 2);
    vv += pow (g_array_index (visibilities, Visibility, i).v, 2);
  }
  return flux_noise_jy () / FLUX_JY /
      (2 * G_PI * sqrt (MIN (uu, vv) / visibilities->len));
}

static gboolean
compare (const GArray *visibilities)
{
  const Source truth = true_source ();
  const Source found = find_source (visibilities);
  const double flux_error = fabs (found.flux_jy - truth.flux_jy);
  const double offset = hypot (found.l - truth.l, found.m - truth.m);
  const double noise = position_noise (visibilities);

  print_source ("true", truth);
  print_source ("recovered", found);
  g_print ("difference %.3f Jy and %.2f arcsec; the noise is %.3f Jy and %.2f "
           "arcsec\n",
      flux_error, offset / ARCSECOND, flux_noise_jy (), noise / ARCSECOND);
  return flux_error <= ALLOWED_SIGMAS * flux_noise_jy () &&
      offset <= ALLOWED_SIGMAS * noise + ABERRATION * hypot (truth.l, truth.m);
}

static int
fail (const char *cause)
{
  g_printerr ("xcorr-demo: %s\n", cause);
  return EXIT_FAILURE;
}

int
main (int argc, char **argv)
{
  const char *path = argc > 1 ? argv[1] : "demo.uvh5";
  g_autoptr (GError) error = NULL;

  if (argc > 2 || path[0] == '-')
    return fail ("the only argument is the file to write, demo.uvh5 if absent");
  gst_init (NULL, NULL);
  g_print ("array      %d simulated antennas, 2 polarisations, %d channels, %d "
           "samples\n",
      N_ANTENNAS, N_CHANNELS, N_SAMPLES);
  if (!observe (path, &error))
    return fail (error->message);
  g_print ("file       %s\n", path);

  g_autoptr (GArray) visibilities = read_file (path);
  if (visibilities == NULL)
    return fail ("the file cannot be read back");
  if (!compare (visibilities))
    return fail ("the recovered source is not the true one, within the noise");
  return EXIT_SUCCESS;
}
