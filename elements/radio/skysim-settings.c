#include "elements/radio/skysim-settings.h"

#include "elements/formats/sky/source-list.h"
#include "gst/xcorr/properties.h"
#include "kernels/skysim/skysim.h"
#include "plugin/content/voltage.h"
#include "plugin/error.h"

#define MAX_FREQUENCY_HZ 1e13

GST_XCORR_DEFINE_ENUM (content_type, "GstSkySimSrcContent",
    { FALSE, "Voltages", "voltage" }, { TRUE, "Visibilities", "visibility" })

GST_XCORR_DEFINE_ENUM (layout_type, "GstSkySimSrcLayout",
    { XCORR_LAYOUT_DISC, "An evenly filled disc", "disc" },
    { XCORR_LAYOUT_CONDENSED, "A dense core, thinning outward", "condensed" })

#define SETTING(member) (offset + offsetof (XcorrSkysimSettings, member))

static void
add_scene_properties (gpointer klass, gsize offset)
{
  GST_XCORR_ADD_PROPERTY (klass, SETTING (telescope), string, "telescope",
      "Telescope",
      "A telescope file; without one the array is made from the seed", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (observation), string, "observation",
      "Observation",
      "An observation file, whose input_map picks and orders the antennas",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (antennas), uint, "antennas",
      "Antennas", "How many antennas; 0 is all in the files, or 8 without any",
      0, 65536, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (array_radius_m), double,
      "array-radius-m", "Array radius",
      "The radius of the array that is made from the seed, in metres", 0.001,
      1e6, 250);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (layout), enum, "layout", "Layout",
      "The shape of the array that is made from the seed", layout_type (),
      XCORR_LAYOUT_DISC);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (site), string, "site", "Site",
      "Where that array is: LATITUDE,LONGITUDE[,ALTITUDE_M], or mwa", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (point_sources), string,
      "point-sources", "Point sources",
      "RA,DEC,I[,Q,U,V] of each source in janskys, with ; between them, or "
      "none; without any sources, 10 Jy at the phase centre or overhead",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (sources), string, "sources",
      "Source list",
      "A file that lists sources, as RTS text, YAML, JSON or FITS", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (phase_centre), string, "phase-centre",
      "Phase centre",
      "RA,DEC to track, in degrees or as H:M:S,D:M:S, or zenith for that at "
      "the start; if unset, nothing is phased",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (sefd_jy), double, "sefd-jy", "SEFD",
      "The receiver noise as an equivalent flux, in janskys", 0,
      XCORR_MAX_FLUX_JY, 100);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (start_time), string, "start-time",
      "Start time",
      "When the first sample starts, in ISO 8601; UTC unless it says otherwise",
      XCORR_DEFAULT_START_TIME);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (dut1), double, "dut1-s", "DUT1",
      "UT1 - UTC, in seconds", -1, 1, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (seed), uint64, "seed", "Seed",
      "Picks the signals, the noise and an array without a file", 0,
      G_MAXUINT64, 0);
}

static void
add_band_properties (gpointer klass, gsize offset)
{
  GST_XCORR_ADD_PROPERTY (klass, SETTING (channels), uint, "channels",
      "Channels", "How many channels", 1, XC_SKYSIM_MAX_COUNT, 16);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (polarisations), uint, "polarisations",
      "Polarisations", "How many polarisations", 1, 2, 2);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (frequency_hz), double, "frequency-hz",
      "Frequency", "The centre of channel 0, in hertz", 0, MAX_FREQUENCY_HZ,
      1.4e9);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (channel_width_hz), double,
      "channel-width-hz", "Channel width",
      "The step between channels, in hertz; negative for an inverted band",
      -1e10, 1e10, 5e5);
}

static void
add_fault_properties (gpointer klass, gsize offset)
{
  GST_XCORR_ADD_PROPERTY (klass, SETTING (gains), string, "antenna-gains",
      "Antenna gains",
      "A text file with a row of complex gains for each antenna", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (gain_rms), double, "gain-rms",
      "Gain error",
      "The RMS of a seeded complex error added to each feed's gain", 0, 10, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (ionosphere_arcsec), string,
      "ionosphere-arcsec", "Ionosphere",
      "EAST,NORTH offsets at a wavelength of 1 m: one pair for all sources, or "
      "one for each, with ; between them",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (ionosphere_rms_arcsec), double,
      "ionosphere-rms-arcsec", "Ionospheric scatter",
      "The RMS of a seeded addition to each offset", 0, XCORR_MAX_OFFSET_ARCSEC,
      0);
}

static void
add_voltage_properties (gpointer klass, gsize offset)
{
  GST_XCORR_ADD_PROPERTY (klass, SETTING (samples), uint64, "samples",
      "Samples", "How many samples of each channel; 0 is no end", 0, G_MAXINT64,
      16384);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (format), enum, "format", "Format",
      "The number format", gst_xcorr_voltage_format_get_type (), XC_FORMAT_CI8);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (scale), double, "scale", "Scale",
      "Output units for the square root of a jansky; 0 suits the format", 0,
      1e9, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (sample_period_s), double,
      "sample-period-s", "Sample period",
      "Seconds between samples; 0 is one over the channel width", 0,
      XCORR_MAX_SAMPLE_PERIOD_S, 0);
}

static void
add_visibility_properties (gpointer klass, gsize offset)
{
  GST_XCORR_ADD_PROPERTY (klass, SETTING (dumps), uint64, "dumps", "Dumps",
      "How many arrays of visibilities; 0 is no end", 0, G_MAXUINT32, 16);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (dump_s), double, "dump-s",
      "Dump time", "The seconds in each of them", 1e-6,
      XCORR_MAX_SAMPLE_PERIOD_S, 0.5);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (sign), int, "sign", "Sign",
      "-1 for the products a conj(b), or 1 for their conjugates", -1, 1, -1);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (autocorrelations), boolean,
      "autocorrelations", "Autocorrelations",
      "Also pair each antenna with itself", TRUE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (beam), enum, "beam", "Beam",
      "The beam of each antenna", GST_XCORR_TYPE_BEAM_KIND, XC_BEAM_NONE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (dish_diameter_m), double,
      "diameter-m", "Dish diameter",
      "For the beam of a dish, in metres; 0 is the telescope file's", 0, 1e4,
      0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (dead_dipole_fraction), double,
      "dead-dipole-fraction", "Dead dipoles",
      "The chance that a dipole of a tile is dead", 0, 1, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (announce_ionosphere), boolean,
      "announce-ionosphere", "Announce the ionosphere",
      "Send the offsets in the plane `ionosphere`", FALSE);
}

void
xcorr_skysim_add_properties (gpointer klass, gsize offset)
{
  GST_XCORR_ADD_PROPERTY (klass, SETTING (makes_visibilities), enum, "content",
      "Content", "What to simulate", content_type (), FALSE);
  add_scene_properties (klass, offset);
  add_band_properties (klass, offset);
  add_fault_properties (klass, offset);
  add_voltage_properties (klass, offset);
  add_visibility_properties (klass, offset);
}

static gboolean
refuse_any (
    gpointer element, const gchar *list, const gchar *needed, GError **error)
{
  g_auto (GStrv) names = g_strsplit (list, " ", -1);

  for (gsize i = 0; names[i] != NULL; i++) {
    g_auto (GValue) value = G_VALUE_INIT;

    g_object_get_property (element, names[i], &value);
    if (!g_param_value_defaults (g_object_class_find_property (
                                     G_OBJECT_GET_CLASS (element), names[i]),
            &value))
      return GST_XCORR_BAD_SETTINGS (
          error, "%s is set, but it has an effect only %s", names[i], needed);
  }
  return TRUE;
}

gboolean
xcorr_skysim_check_properties (
    gpointer element, const XcorrSkysimSettings *settings, GError **error)
{
  if (settings->telescope != NULL &&
      !refuse_any (element, "layout site", "without a telescope file", error))
    return FALSE;
  if (!settings->makes_visibilities)
    return refuse_any (element,
        "dumps dump-s sign autocorrelations beam diameter-m "
        "dead-dipole-fraction announce-ionosphere",
        "with content=visibility", error);
  return refuse_any (element, "samples format scale sample-period-s",
             "with content=voltage", error) &&
      (settings->beam == XC_BEAM_MWA ||
          refuse_any (element, "dead-dipole-fraction", "with beam=mwa", error));
}

guint
xcorr_skysim_parse_numbers (const gchar *text, gdouble *numbers, guint most)
{
  g_auto (GStrv) fields = g_strsplit (text, ",", -1);
  guint count = 0;

  for (gchar *end; fields[count] != NULL; count++) {
    if (count == most)
      return 0;
    numbers[count] = g_ascii_strtod (g_strstrip (fields[count]), &end);
    if (end == fields[count] || *end != '\0' || !isfinite (numbers[count]))
      return 0;
  }
  return count;
}
