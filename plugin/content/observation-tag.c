/* An observation as the field `observation` of the stream's tag: a structure
 * that leaves out what is unknown, with an array for each column of the table
 * of antennas. */
#include <math.h>

#include "plugin/content/observation.h"
#include "plugin/error.h"

#define SUBJECT "observation"

typedef struct {
  const gchar *name;
  gsize offset;
} Member;

static const Member texts[] = {
  { "telescope-name", offsetof (GstXcorrObservation, telescope_name) },
  { "instrument", offsetof (GstXcorrObservation, instrument) },
  { "source-name", offsetof (GstXcorrObservation, source_name) },
};

static const Member site[] = {
  { "latitude", offsetof (GstXcorrObservation, latitude) },
  { "longitude", offsetof (GstXcorrObservation, longitude) },
  { "altitude-m", offsetof (GstXcorrObservation, altitude_m) },
};

static const Member centre[] = {
  { "phase-centre-ra", offsetof (GstXcorrObservation, phase_centre_ra) },
  { "phase-centre-dec", offsetof (GstXcorrObservation, phase_centre_dec) },
};

static const Member dut1 = { "dut1-s", offsetof (GstXcorrObservation, dut1_s) };

static const struct {
  const gchar *name;
  GType type;
  gsize offset;
} columns[] = {
  { "antenna-names", G_TYPE_STRING, offsetof (GstXcorrAntenna, name) },
  { "antenna-numbers", G_TYPE_INT, offsetof (GstXcorrAntenna, number) },
  { "antenna-x-m", G_TYPE_DOUBLE, offsetof (GstXcorrAntenna, position[0]) },
  { "antenna-y-m", G_TYPE_DOUBLE, offsetof (GstXcorrAntenna, position[1]) },
  { "antenna-z-m", G_TYPE_DOUBLE, offsetof (GstXcorrAntenna, position[2]) },
  { "antenna-diameters-m", G_TYPE_DOUBLE,
      offsetof (GstXcorrAntenna, diameter_m) },
};

static GValue
value_of (GType type, gconstpointer member)
{
  GValue value = G_VALUE_INIT;

  g_value_init (&value, type);
  if (type == G_TYPE_DOUBLE)
    g_value_set_double (&value, *(const gdouble *) member);
  else if (type == G_TYPE_INT)
    g_value_set_int (&value, *(const gint *) member);
  else /* GStreamer reads only UTF-8 back. */
    g_value_take_string (
        &value, g_utf8_make_valid (*(gchar *const *) member, -1));
  return value;
}

static void
put_members (GstStructure *tag, const GstXcorrObservation *observation,
    GType type, const Member *members, gsize n_members)
{
  for (gsize i = 0; i < n_members; i++) {
    GValue value =
        value_of (type, (const guint8 *) observation + members[i].offset);

    gst_structure_take_value (tag, members[i].name, &value);
  }
}

static void
put_column (GstStructure *tag, const gchar *name, GType type,
    gconstpointer first, gsize stride, guint length)
{
  GValue array = G_VALUE_INIT;

  gst_value_array_init (&array, length);
  for (guint i = 0; i < length; i++) {
    GValue value = value_of (type, (const guint8 *) first + i * stride);

    gst_value_array_append_and_take_value (&array, &value);
  }
  gst_structure_take_value (tag, name, &array);
}

void
gst_xcorr_observation_to_stream (
    const GstXcorrObservation *observation, GstXcorrStream *stream)
{
  g_autoptr (GstStructure) tag = gst_structure_new_empty (SUBJECT);
  const GArray *antennas = observation->antennas;

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    if (G_STRUCT_MEMBER (gchar *, observation, texts[i].offset) != NULL)
      put_members (tag, observation, G_TYPE_STRING, &texts[i], 1);
  if (antennas->len > 0) {
    put_members (tag, observation, G_TYPE_DOUBLE, site, G_N_ELEMENTS (site));
    for (gsize i = 0; i < G_N_ELEMENTS (columns); i++)
      put_column (tag, columns[i].name, columns[i].type,
          antennas->data + columns[i].offset, sizeof (GstXcorrAntenna),
          antennas->len);
  }
  if (observation->input_names != NULL && observation->input_names[0] != NULL)
    put_column (tag, "input-names", G_TYPE_STRING, observation->input_names,
        sizeof (gchar *), g_strv_length (observation->input_names));
  if (observation->has_phase_centre)
    put_members (
        tag, observation, G_TYPE_DOUBLE, centre, G_N_ELEMENTS (centre));
  if (!isnan (observation->dut1_s))
    put_members (tag, observation, G_TYPE_DOUBLE, &dut1, 1);

  if (gst_structure_n_fields (tag) > 0)
    gst_structure_set (
        stream->metadata, SUBJECT, GST_TYPE_STRUCTURE, tag, NULL);
  else
    gst_structure_remove_field (stream->metadata, SUBJECT);
}

/* The readers remove what they have read, so that what is left is an error. */

static gboolean
store (const gchar *name, const GValue *value, GType type, gpointer member,
    GError **error)
{
  if (value == NULL || G_VALUE_TYPE (value) != type ||
      (type == G_TYPE_STRING && g_value_get_string (value) == NULL))
    return GST_XCORR_BAD_FORMAT (error,
        "'%s' is missing, or does not hold a %s", name, g_type_name (type));
  if (type == G_TYPE_DOUBLE)
    *(gdouble *) member = g_value_get_double (value);
  else if (type == G_TYPE_INT)
    *(gint *) member = g_value_get_int (value);
  else
    *(gchar **) member = g_value_dup_string (value);
  return TRUE;
}

static gboolean
take_members (GstStructure *tag, GstXcorrObservation *observation, GType type,
    const Member *members, gsize n_members, GError **error)
{
  for (gsize i = 0; i < n_members; i++) {
    const gchar *name = members[i].name;

    if (!store (name, gst_structure_get_value (tag, name), type,
            (guint8 *) observation + members[i].offset, error))
      return FALSE;
    gst_structure_remove_field (tag, name);
  }
  return TRUE;
}

static guint
column_length (const GstStructure *tag, const gchar *name)
{
  const GValue *array = gst_structure_get_value (tag, name);

  return array != NULL && GST_VALUE_HOLDS_ARRAY (array)
      ? gst_value_array_get_size (array)
      : 0;
}

static gboolean
take_column (GstStructure *tag, const gchar *name, GType type, gpointer first,
    gsize stride, guint length, GError **error)
{
  const GValue *array = gst_structure_get_value (tag, name);

  if (column_length (tag, name) != length)
    return GST_XCORR_BAD_FORMAT (error, "'%s' has %u values, but %u are needed",
        name, column_length (tag, name), length);
  for (guint i = 0; i < length; i++)
    if (!store (name, gst_value_array_get_value (array, i), type,
            (guint8 *) first + i * stride, error))
      return FALSE;
  gst_structure_remove_field (tag, name);
  return TRUE;
}

static gboolean
take_array (GstStructure *tag, GstXcorrObservation *observation, GError **error)
{
  GArray *antennas = g_array_set_size (
      observation->antennas, column_length (tag, columns[0].name));

  if (antennas->len == 0)
    return TRUE;
  for (gsize i = 0; i < G_N_ELEMENTS (columns); i++)
    if (!take_column (tag, columns[i].name, columns[i].type,
            antennas->data + columns[i].offset, sizeof (GstXcorrAntenna),
            antennas->len, error))
      return FALSE;
  return take_members (
      tag, observation, G_TYPE_DOUBLE, site, G_N_ELEMENTS (site), error);
}

static gboolean
take_all (GstStructure *tag, GstXcorrObservation *observation, GError **error)
{
  const guint n_inputs = column_length (tag, "input-names");

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    if (gst_structure_has_field (tag, texts[i].name) &&
        !take_members (tag, observation, G_TYPE_STRING, &texts[i], 1, error))
      return FALSE;
  if (n_inputs > 0) {
    observation->input_names = g_new0 (gchar *, n_inputs + 1);
    if (!take_column (tag, "input-names", G_TYPE_STRING,
            observation->input_names, sizeof (gchar *), n_inputs, error))
      return FALSE;
  }
  observation->has_phase_centre = gst_structure_has_field (tag, centre[0].name);
  if (observation->has_phase_centre &&
      !take_members (tag, observation, G_TYPE_DOUBLE, centre,
          G_N_ELEMENTS (centre), error))
    return FALSE;
  if (gst_structure_has_field (tag, dut1.name) &&
      !take_members (tag, observation, G_TYPE_DOUBLE, &dut1, 1, error))
    return FALSE;
  if (!take_array (tag, observation, error))
    return FALSE;
  return gst_structure_n_fields (tag) == 0 ||
      GST_XCORR_BAD_FORMAT (error,
          "'%s' is unknown, has the wrong type, or lacks the fields that go "
          "with it",
          gst_structure_nth_field_name (tag, 0));
}

GstXcorrObservation *
gst_xcorr_observation_from_stream (const GstXcorrStream *stream, GError **error)
{
  g_autoptr (GstXcorrObservation) observation = gst_xcorr_observation_new ();
  g_autoptr (GstStructure) tag = NULL;

  if (!gst_structure_has_field (stream->metadata, SUBJECT))
    return g_steal_pointer (&observation);
  if (!gst_structure_get (
          stream->metadata, SUBJECT, GST_TYPE_STRUCTURE, &tag, NULL) ||
      tag == NULL)
    GST_XCORR_BAD_FORMAT (error, "it is not a structure");
  else if (take_all (tag, observation, error) &&
      gst_xcorr_observation_check (observation, error))
    return g_steal_pointer (&observation);
  g_prefix_error (error, "the observation in the stream's tag is malformed: ");
  return NULL;
}
