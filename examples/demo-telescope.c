/* The simulated sky and array, and the one pipeline that observes and images
 * them. */
#include <fitsio.h>
#include <math.h>

#include "examples/demo.h"

#define N_ANTENNAS 48
#define N_CHANNELS 2
/* Eight seconds, and what the channelizer's filter needs beyond them. */
#define N_SAMPLES (8 * 4096 + 60)
#define CENTRE_RA 141 /* degrees */
#define CENTRE_DEC 40
#define DEGREE (G_PI / 180)

const Source sources[N_SOURCES] = {
  { "A", 10, 48, 140, 0, 0 },
  { "B", 8, 142, 50, 25, -10 },
  { "C", 7, 150, 152, -20, 15 },
  { "D", 6, 40, 44, 10, 30 },
  { "E", 5, 92, 102, -15, -25 },
  { "x", 1.2, 98, 160, 0, 0 },
  { "y", 1.0, 156, 100, 0, 0 },
  { "z", 0.8, 88, 36, 0, 0 },
};

const char *const image_files[N_STAGES] = { "raw.fits", "calibrated.fits",
  "peeled.fits" };

static void
find_direction (const Source *source, double *ra_deg, double *dec_deg)
{
  const double pixel = PIXEL_ARCSEC * DEGREE / 3600;
  const double l = (IMAGE_SIZE / 2.0 - source->x) * pixel;
  const double m = (source->y - IMAGE_SIZE / 2.0) * pixel;
  const double n = sqrt (1 - l * l - m * m);
  const double centre = CENTRE_DEC * DEGREE;

  *ra_deg = CENTRE_RA + atan2 (l, n * cos (centre) - m * sin (centre)) / DEGREE;
  *dec_deg = asin (m * cos (centre) + n * sin (centre)) / DEGREE;
}

/* The program never sets a locale, so %f writes a point. */
static gboolean
write_source_list (const char *path, int n_sources, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (const Source *each = sources; each != sources + n_sources; each++) {
    double ra, dec;

    find_direction (each, &ra, &dec);
    g_string_append_printf (text,
        "SOURCE %s %.8f %.7f\nFREQ 150e6 %g 0 0 0\nENDSOURCE\n", each->name,
        ra / 15, dec, each->flux_jy);
  }
  return g_file_set_contents (path, text->str, -1, error);
}

/* As in a telescope that was never calibrated, every cable adds a phase of its
 * own. */
static gboolean
write_gains (const char *path, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (int input = 0; input < 2 * N_ANTENNAS; input++) {
    const double amplitude = g_rand_double_range (random, 0.7, 1.3);
    const double phase = g_rand_double_range (random, -G_PI, G_PI);

    g_string_append_printf (text, "%f %f%c", amplitude * cos (phase),
        amplitude * sin (phase), input % 2 == 0 ? ' ' : '\n');
  }
  return g_file_set_contents (path, text->str, -1, error);
}

static void
add_imaging (GString *line, Stage stage)
{
  g_string_append_printf (line,
      "    ! gridder size=%d pixel-arcsec=%d w-correction=stack "
      "combine-channels=true arrays-per-image=0\n"
      "    ! imager ! polconverter beam=none ! skymapsink location=%s",
      IMAGE_SIZE, PIXEL_ARCSEC, image_files[stage]);
}

/* The two scales have a product of 1, so the raw image is in janskys too. */
static char *
make_line (void)
{
  static const char calibrator[] =
      "calibrator sources=catalogue.txt gains=true jones-sources=0 passes=2";
  GString *line = g_string_new (NULL);

  g_string_append_printf (line,
      "skysimsrc antennas=%d array-radius-m=150 sources=sky.txt "
      "antenna-gains=gains.txt sefd-jy=100 scale=2\n"
      "    frequency-hz=150e6 channel-width-hz=4096 channels=%d samples=%d\n"
      "    ionosphere-arcsec=\"",
      N_ANTENNAS, N_CHANNELS, N_SAMPLES);
  for (int i = 0; i < N_SOURCES; i++)
    g_string_append_printf (line, "%g,%g%c", sources[i].east_arcsec,
        sources[i].north_arcsec, i + 1 < N_SOURCES ? ';' : '"');
  g_string_append_printf (line,
      "\n  ! channelizer channels=4 phase-centre=%d,%d format=ci8 scale=0.5 "
      "! speadpay ! speaddepay\n"
      "  ! correlator name=correlator integration-samples=512 "
      "! visintegrator cadence-s=2 ! tee name=raw\n",
      CENTRE_RA, CENTRE_DEC);
  add_imaging (line, RAW);
  g_string_append_printf (line,
      "\n  raw. ! %s solutions=solutions.h5 ! tee name=good\n", calibrator);
  add_imaging (line, CALIBRATED);
  g_string_append_printf (line,
      "\n  good. ! uvh5sink location=calibrated.uvh5 keep-unfinished=false"
      "\n  raw. ! %s restore=false\n",
      calibrator);
  add_imaging (line, PEELED);
  return g_string_free (line, FALSE);
}

static void
print_line (const char *line)
{
  g_autoptr (GString) text = g_string_new (line);

  g_string_replace (text, "\n", " \\\n", 0);
  g_print ("gst-launch-1.0 %s\n\n", text->str);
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
  g_print ("rate       %.1f million samples/s from %d antennas, simulated, "
           "calibrated and imaged in %.1f s\n",
      2e-6 * N_ANTENNAS * N_CHANNELS * N_SAMPLES / seconds, N_ANTENNAS,
      seconds);
}

/* The message lists the sources by rank. Without a beam, that is the order of
 * the catalogue. */
static void
read_offsets (const GstStructure *report, const char *field, double *offsets)
{
  const GValue *array = gst_structure_get_value (report, field);

  for (guint i = 0; i < N_CATALOGUED; i++)
    offsets[i] = g_value_get_double (gst_value_array_get_value (array, i));
}

static gboolean
run (const char *line, Findings *findings, GError **error)
{
  g_autoptr (GstElement) pipeline = make_pipeline (line, error);
  const gint64 start = g_get_monotonic_time ();

  if (pipeline == NULL)
    return FALSE;

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (GstMessage *message; (message = next_message (pipeline, error)) != NULL;
       gst_message_unref (message)) {
    const GstStructure *report = gst_message_get_structure (message);

    if (gst_structure_has_name (report, "xcorr-calibration")) {
      read_offsets (report, "east-arcsec", findings->east_arcsec);
      read_offsets (report, "north-arcsec", findings->north_arcsec);
    }
  }
  if (*error == NULL)
    print_speed (pipeline, (double) (g_get_monotonic_time () - start) / 1e6);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return *error == NULL;
}

static gboolean
read_image (const char *path, void *pixels, GError **error)
{
  fitsfile *file = NULL;
  int status = 0;

  if (fits_open_diskfile (&file, path, READONLY, &status) == 0) {
    fits_read_img (
        file, TFLOAT, 1, IMAGE_SIZE * IMAGE_SIZE, NULL, pixels, NULL, &status);
    fits_close_file (file, &status);
  }
  if (status != 0)
    g_set_error (error, DEMO_ERROR, 0, "%s cannot be read back", path);
  return status == 0;
}

gboolean
observe (Findings *findings, GError **error)
{
  g_autofree char *line = make_line ();

  print_line (line);
  if (!write_source_list ("sky.txt", N_SOURCES, error) ||
      !write_source_list ("catalogue.txt", N_CATALOGUED, error) ||
      !write_gains ("gains.txt", error) || !run (line, findings, error))
    return FALSE;

  for (Stage stage = RAW; stage < N_STAGES; stage++)
    if (!read_image (image_files[stage], findings->images[stage], error))
      return FALSE;
  return TRUE;
}
