#include "elements/formats/visibility/uvfits-tables.h"

#include <erfa.h>
#include <erfam.h>
#include <math.h>

/* Without a centre the positions are absolute. With one they are offsets, in
 * axes that are turned to its meridian. */
static void
place_antennas (XcorrVisFile *file, gdouble centre[3])
{
  const gboolean is_absolute = xc_dot3 (centre, centre) == 0;
  XcorrVisAntenna *antennas = (XcorrVisAntenna *) file->antennas->data;
  const guint count = file->antennas->len;
  XcSite *site = &file->site;
  gdouble turn[3][3];

  for (guint i = 0; is_absolute && i < count; i++)
    eraPpsp (centre, 1.0 / count, antennas[i].position, centre);
  eraGc2gd (
      ERFA_WGS84, centre, &site->longitude, &site->latitude, &site->altitude_m);
  eraIr (turn);
  eraRz (-site->longitude, turn);
  for (guint i = 0; i < count; i++)
    if (is_absolute)
      eraPmp (antennas[i].position, centre, antennas[i].position);
    else
      eraRxp (turn, antennas[i].position, antennas[i].position);
}

void
xcorr_uvfits_read_antennas (XcorrFitsInput *input, XcorrVisFile *file)
{
  const gsize count = xcorr_fits_input_find_table (input, "AIPS AN");

  if (count == 0) {
    xcorr_fits_input_fail (input,
        "%s has no antennas in a table AIPS AN, which follows the data; it may "
        "have been cut short",
        file->disk->name);
    return;
  }

  const gboolean has_diameters =
      xcorr_fits_input_has_column (input, "DIAMETER");
  const gboolean has_feeds = xcorr_fits_input_has_column (input, "POLTYA") &&
      xcorr_fits_input_has_column (input, "POLAA");
  gdouble centre[] = { xcorr_fits_input_number (input, "ARRAYX", 0, 0),
    xcorr_fits_input_number (input, "ARRAYY", 0, 0),
    xcorr_fits_input_number (input, "ARRAYZ", 0, 0) };
  for (gsize i = 0; i < count; i++) {
    XcorrVisAntenna antenna = {
      .name = xcorr_fits_input_cell_text (input, "ANNAME", i),
      .number = xcorr_vis_whole_number (
          xcorr_fits_input_cell_number (input, "NOSTA", i)),
    };

    xcorr_fits_input_cell (input, "STABXYZ", i, antenna.position, 3);
    if (has_diameters)
      antenna.diameter_m = xcorr_fits_input_cell_number (input, "DIAMETER", i);
    g_array_append_val (file->antennas, antenna);
  }
  for (gsize i = 0; has_feeds && i < file->antennas->len; i++) {
    g_autofree gchar *feed = xcorr_fits_input_cell_text (input, "POLTYA", i);

    xcorr_vis_file_note_feed (file, i == 0, feed,
        xcorr_fits_input_cell_number (input, "POLAA", i) * XC_DEGREE);
  }
  file->dut1_s = xcorr_fits_input_number (input, "UT1UTC", 0, NAN);
  place_antennas (file, centre);
}

void
xcorr_uvfits_read_sources (
    XcorrFitsInput *input, XcorrVisFile *file, const gchar *frame)
{
  const gsize count = xcorr_fits_input_find_table (input, "AIPS SU");

  for (gsize i = 0; i < count; i++) {
    XcorrVisSource source = {
      .id = xcorr_vis_whole_number (
          xcorr_fits_input_cell_number (input, "ID. NO.", i)),
      .name = xcorr_fits_input_cell_text (input, "SOURCE", i),
      .direction = { xcorr_fits_input_cell_number (input, "RAEPO", i) *
              XC_DEGREE,
          xcorr_fits_input_cell_number (input, "DECEPO", i) * XC_DEGREE },
    };

    xcorr_vis_source_set_frame (
        &source, frame, xcorr_fits_input_cell_number (input, "EPOCH", i));
    g_array_append_val (file->sources, source);
  }
}

void
xcorr_uvfits_read_ifs (
    XcorrFitsInput *input, gsize n_ifs, gdouble *offsets, gdouble *steps)
{
  const gsize count = xcorr_fits_input_find_table (input, "AIPS FQ");

  if (count != 1)
    xcorr_fits_input_fail (input,
        "%s has %zu IFs, so it needs one set of frequencies in a table AIPS "
        "FQ, but it has %zu",
        input->disk->name, n_ifs, count);
  xcorr_fits_input_cell (input, "IF FREQ", 0, offsets, n_ifs);
  xcorr_fits_input_cell (input, "CH WIDTH", 0, steps, n_ifs);
}
