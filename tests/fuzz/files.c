/* Targets for files. Those of a source go through the element, so that its
 * properties and what it makes of the file are tried too. */
#include <math.h>
#include <string.h>

#include "elements/formats/array/tiff.h"
#include "elements/formats/catalog/mask-file.h"
#include "elements/formats/catalog/nz-file.h"
#include "elements/formats/sky/source-list.h"
#include "elements/formats/table/table-file.h"
#include "elements/formats/visibility/metafits.h"
#include "elements/radio/array-files.h"
#include "plugin/content/observation.h"
#include "plugin/files/checkpoint.h"
#include "tests/fuzz/fuzz.h"

#define PATH "input"
#define PLAYBACK "skip-channels channels skip-samples samples slab-size"
#define SELECTIONS \
  "select-times select-channels select-antennas exclude-antennas source " \
  "slab-size"

static gboolean
run_source (const gchar *factory, const gchar *allowed, FuzzInput input)
{
  g_autofree gchar *settings = fuzz_take_line (&input);

  if (fuzz_is_foreign (input))
    return FALSE;
  fuzz_write_file (PATH, input);
  return fuzz_rig_finish (
      fuzz_rig_new (factory, "location=" PATH, settings, allowed));
}

gboolean
fuzz_array_file (FuzzInput input)
{
  return run_source ("arraysrc",
      "file-type format shape header-bytes byte-order hdu axis-order region "
      "split complex slab-size",
      input);
}

gboolean
fuzz_catalog (FuzzInput input)
{
  return run_source (
      "catalogsrc", "columns where weight max-rows hdu slab-size", input);
}

gboolean
fuzz_dada (FuzzInput input)
{
  return run_source ("dadasrc", "order group-samples " PLAYBACK, input);
}

gboolean
fuzz_guppi (FuzzInput input)
{
  return run_source ("guppisrc", "pktidx-step " PLAYBACK, input);
}

static gboolean
read_metafits (FuzzInput input)
{
  g_auto (XcorrMetafits) metafits = { 0 };
  GError *error = NULL;

  fuzz_write_file (PATH, input);
  if (!fuzz_check_outcome (
          xcorr_metafits_read (PATH, &metafits, &error), &error))
    return FALSE;
  FUZZ_REQUIRE (g_hash_table_size (metafits.tiles) > 0);
  for (gsize i = 0; i < XC_TILE_DIPOLES; i++)
    FUZZ_REQUIRE (metafits.delays[i] <= XC_TILE_DEAD_DELAY);
  return TRUE;
}

gboolean
fuzz_uvfits (FuzzInput input)
{
  FuzzInput file = input;
  g_autofree gchar *line = fuzz_take_line (&file);

  return g_str_equal (line, "metafits")
      ? read_metafits (file)
      : run_source ("vissrc", SELECTIONS, input);
}

static gboolean
read_saved_column (const gchar *name)
{
  GError *error = NULL;
  gsize n_values = 0;
  gsize n_counts = 0;
  g_autoptr (XcorrTableFile) file = xcorr_table_file_open (PATH, &error);

  if (!fuzz_check_outcome (file != NULL, &error))
    return FALSE;
  (void) xcorr_table_file_get_setting (file, "bins");

  g_autofree gdouble *values =
      xcorr_table_file_read_doubles (file, name, &n_values, &error);
  if (!fuzz_check_outcome (values != NULL, &error))
    return FALSE;
  FUZZ_REQUIRE (xcorr_table_file_has (file, name));

  g_autofree guint64 *counts =
      xcorr_table_file_read_counts (file, name, &n_counts, &error);
  if (!fuzz_check_outcome (counts != NULL, &error))
    return FALSE;
  FUZZ_REQUIRE (n_counts == n_values);
  for (gsize i = 0; i < n_counts; i++)
    FUZZ_REQUIRE ((gdouble) counts[i] == values[i]);
  return TRUE;
}

/* The first line names a column. */
gboolean
fuzz_saved_table (FuzzInput input)
{
  g_autofree gchar *name = fuzz_take_line (&input);

  if (fuzz_is_foreign (input))
    return FALSE;
  fuzz_write_file (PATH, input);
  return read_saved_column (name);
}

/* A line names a source, or else a column of a saved table. The next has the
 * settings, and the rest describes the file. */
gboolean
fuzz_hdf5 (FuzzInput input)
{
  static const gchar *const sources[][3] = {
    { "arraysrc", "file-type=hdf5\tlocation=" PATH,
        "dataset region split complex slab-size" },
    { "catalogsrc", "location=" PATH, "dataset columns max-rows slab-size" },
    { "solutionsrc", "location=" PATH,
        "part select-sources cadence slab-size" },
    { "vissrc", "location=" PATH, SELECTIONS },
  };
  g_autofree gchar *name = fuzz_take_line (&input);
  g_autofree gchar *settings = fuzz_take_line (&input);

  fuzz_make_hdf5 (PATH, input);
  for (gsize i = 0; i < G_N_ELEMENTS (sources); i++)
    if (g_str_equal (name, sources[i][0]))
      return fuzz_rig_finish (
          fuzz_rig_new (name, sources[i][1], settings, sources[i][2]));
  return read_saved_column (name);
}

/* Large pages and tiles may rightly take much memory, so are only opened. */
gboolean
fuzz_tiff (FuzzInput input)
{
  g_autofree gchar *settings = fuzz_take_line (&input);
  GError *error = NULL;

  if (fuzz_make_tiff (PATH, input))
    return fuzz_rig_finish (fuzz_rig_new ("arraysrc",
        "file-type=tiff\tlocation=" PATH, settings, "region split slab-size"));

  g_autoptr (XcorrArrayReader) reader =
      xcorr_tiff_open (PATH, &(XcorrReadOptions){ 0 }, &error);
  return fuzz_check_outcome (reader != NULL, &error);
}

gboolean
fuzz_source_list (FuzzInput input)
{
  GError *error = NULL;

  fuzz_write_file (PATH, input);

  g_autoptr (XcorrSourceList) list = xcorr_source_list_read (PATH, &error);
  if (!fuzz_check_outcome (list != NULL, &error))
    return FALSE;
  FUZZ_REQUIRE (list->names->len == list->sources->len);
  FUZZ_REQUIRE (list->sources->len <= list->components->len);
  FUZZ_REQUIRE (list->components->len <= list->fluxes->len);
  for (guint i = 0; i < list->components->len; i++) {
    const XcDirection direction =
        g_array_index (list->components, XcComponent, i).direction;

    FUZZ_REQUIRE (isfinite (direction.ra) && fabs (direction.dec) < 1.5708);
  }
  return TRUE;
}

static gboolean
read_mask (const gchar *column)
{
  GError *error = NULL;
  XcFootprint *mask =
      xcorr_mask_file_read (PATH, column[0] != '\0' ? column : NULL, &error);

  if (!fuzz_check_outcome (mask != NULL, &error))
    return FALSE;
  FUZZ_REQUIRE (mask->count > 0);
  for (gsize i = 0; i < mask->count; i++)
    if (mask->boxes != NULL)
      for (gsize axis = 0; axis < 3; axis++)
        FUZZ_REQUIRE (mask->boxes[i].lo[axis] <= mask->boxes[i].hi[axis]);
    else
      FUZZ_REQUIRE (mask->completeness[i] > 0 && mask->pixels[i] >= 0 &&
          mask->pixels[i] / mask->grid.nside / mask->grid.nside < 12);
  xcorr_mask_free (mask);
  return TRUE;
}

static gboolean
read_nz (void)
{
  XcContext context;
  GError *error = NULL;

  FUZZ_REQUIRE (xc_context_open (&context, XC_BACKEND_CPU, 0));

  XcRedshifts *redshifts = xcorr_nz_file_read (&context, PATH, &error);
  const gboolean is_read = fuzz_check_outcome (redshifts != NULL, &error);
  if (is_read) {
    const gdouble half = xc_redshifts_number_below (redshifts, INFINITY) / 2;
    gdouble median;

    FUZZ_REQUIRE (isfinite (half) && half >= 0);
    xc_redshifts_at_numbers (redshifts, &half, 1, &median);
    FUZZ_REQUIRE (isfinite (median));
    xc_redshifts_free (redshifts);
  }
  xc_context_close (&context);
  return is_read;
}

/* The first line is `nz`, or else the column of a mask. */
gboolean
fuzz_survey_file (FuzzInput input)
{
  g_autofree gchar *line = fuzz_take_line (&input);

  fuzz_write_file (PATH, input);
  return g_str_equal (line, "nz") ? read_nz () : read_mask (line);
}

/* A telescope file, and perhaps an observation file after a line `--`. */
gboolean
fuzz_telescope (FuzzInput input)
{
  static const guint64 sizes[] = { 2, 1, 0, 2 };
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();
  GError *error = NULL;

  fuzz_write_file (PATH, fuzz_take_part (&input, "\n--\n", 4));
  fuzz_write_file ("observation", input);
  FUZZ_REQUIRE (gst_xcorr_info_init (&stream->info, "voltage",
      GST_XCORR_FORMAT_CI8, "ant:chan:time:pol", 4, sizes, NULL));
  if (!fuzz_check_outcome (
          xcorr_array_files_apply (
              PATH, input.size > 0 ? "observation" : NULL, stream, &error),
          &error))
    return FALSE;

  g_autoptr (GstXcorrObservation) observation =
      gst_xcorr_observation_from_stream (stream, NULL);
  FUZZ_REQUIRE (observation != NULL && observation->antennas->len > 0);
  return TRUE;
}

/* The file without its digest. */
gboolean
fuzz_checkpoint (FuzzInput input)
{
  g_autoptr (GstElement) element = gst_object_ref_sink (gst_pipeline_new ("p"));
  const GstXcorrCheckpointSettings settings = { .location = PATH };
  GstXcorrCheckpoint *checkpoint = NULL;
  GError *error = NULL;
  GBytes *data;

  fuzz_write_with_digest (PATH, input);
  if (!fuzz_check_outcome (
          gst_xcorr_checkpoint_open (&checkpoint, element, &settings, &error),
          &error))
    return FALSE;
  for (guint i = 0; gst_xcorr_checkpoint_peek (checkpoint, i) != NULL; i++)
    if (fuzz_check_outcome (
            gst_xcorr_checkpoint_get (checkpoint, i, "a=1", 4, &data, &error),
            &error))
      FUZZ_REQUIRE (g_bytes_get_size (data) == 4);
  gst_xcorr_checkpoint_close (checkpoint);
  return TRUE;
}
