#include "tests/support/voltage-files.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/suite.h"

#define DAMAGE_TURNS 6000

/* The stored bits of one sample are the low ones of this. */
static guint64
sample_at (guint64 ant, guint64 chan, guint64 time, guint64 pol)
{
  guint64 bits = ((ant * 4099 + chan) * 1000003 + time) * 2 + pol + 1;

  for (guint round = 0; round < 3; round++)
    bits = (bits ^ bits >> 29) * G_GUINT64_CONSTANT (6364136223846793005);
  return bits ^ bits >> 32;
}

void
test_voltages_store (GByteArray *file, const TestVoltages *voltages,
    const gchar *order, guint64 first_time, guint n_times, guint n_spoilt)
{
  static const gchar letters[] = "AFTP";
  const guint sizes[] = { voltages->n_antennas, voltages->n_channels, n_times,
    voltages->n_pols };

  for (guint n = 0; n < sizes[0] * sizes[1] * sizes[2] * sizes[3]; n++) {
    guint at[4] = { 0 };

    for (guint place = 4, rest = n; place-- > 0;) {
      const gsize axis = (gsize) (strchr (letters, order[place]) - letters);

      at[axis] = rest % sizes[axis];
      rest /= sizes[axis];
    }

    const guint64 sample = sample_at (at[0], at[1], first_time + at[2], at[3]);
    const guint64 bits = at[2] < n_spoilt ? ~sample : sample;
    const guint8 high_nibble = (guint8) (bits << 4);
    if (voltages->sample_bits > 4)
      g_byte_array_append (
          file, (const guint8 *) &bits, voltages->sample_bits / 8);
    else if (n % 2 == 0)
      g_byte_array_append (file, &high_nibble, 1);
    else
      file->data[file->len - 1] |= bits & 15;
  }
}

static gfloat
half_value (guint64 bits)
{
  const gint exponent = (gint) (bits / 1024 % 32);
  const gdouble fraction = (gdouble) (bits % 1024) / 1024;
  gdouble value = ldexp (1 + fraction, exponent - 15);

  if (exponent == 0)
    value = ldexp (fraction, -14);
  if (exponent == 31)
    value = fraction > 0 ? NAN : INFINITY;
  return (gfloat) copysign (value, bits / 32768 % 2 == 1 ? -1 : 1);
}

static gfloat
two_bit_value (guint64 bits)
{
  const gfloat size = bits % 4 == 0 || bits % 4 == 3 ? 3.335875f : 1;

  return bits % 4 < 2 ? size : -size;
}

static void
append_expected (GByteArray *array, const TestVoltages *voltages, guint64 bits)
{
  const gfloat halves[] = { half_value (bits), half_value (bits >> 16) };
  const gfloat levels[] = { two_bit_value (bits >> 2), two_bit_value (bits) };

  if (voltages->is_half)
    g_byte_array_append (array, (const guint8 *) halves, sizeof halves);
  else if (voltages->sample_bits == 4)
    g_byte_array_append (array, (const guint8 *) levels, sizeof levels);
  else
    g_byte_array_append (
        array, (const guint8 *) &bits, voltages->sample_bits / 8);
}

GBytes *
test_voltages_expect (const TestVoltages *voltages, TestSelection selection)
{
  GByteArray *array = g_byte_array_new ();

  for (guint ant = 0; ant < voltages->n_antennas; ant++)
    for (guint chan = 0; chan < selection.n_channels; chan++)
      for (guint64 time = 0; time < selection.n_times; time++)
        for (guint pol = 0; pol < voltages->n_pols; pol++)
          append_expected (array, voltages,
              sample_at (ant, selection.first_channel + chan,
                  selection.first_time + time, pol));
  return g_byte_array_free_to_bytes (array);
}

static guint
pick_below (GRand *random, guint64 limit)
{
  return (guint) g_rand_int_range (random, 0, (gint) limit);
}

gchar *
test_voltages_select (GRand *random, const TestVoltages *voltages,
    guint n_times, TestSelection *selection)
{
  selection->first_channel = pick_below (random, voltages->n_channels);
  selection->n_channels =
      1 + pick_below (random, voltages->n_channels - selection->first_channel);
  selection->first_time = pick_below (random, n_times);
  selection->n_times = 1 + pick_below (random, n_times - selection->first_time);
  return g_strdup_printf ("skip-channels=%u channels=%u skip-samples=%u "
                          "samples=%u slab-size=%u",
      selection->first_channel, selection->n_channels,
      (guint) selection->first_time, (guint) selection->n_times,
      pick_below (random, n_times));
}

void
test_assert_selection (
    const TestRun *run, const TestVoltages *voltages, TestSelection selection)
{
  const GstXcorrAxis *axes = run->stream->info.axes;
  g_autoptr (GBytes) actual = test_run_plane (run, "data");
  g_autoptr (GBytes) expected = test_voltages_expect (voltages, selection);

  fail_unless_equals_uint64 (axes[0].size, voltages->n_antennas);
  fail_unless_equals_uint64 (axes[1].size, selection.n_channels);
  fail_unless_equals_uint64 (axes[3].size, voltages->n_pols);
  test_assert_same_bytes (actual, expected);
}

void
test_assert_voltages (
    const TestRun *run, const TestVoltages *voltages, guint64 n_times)
{
  test_assert_selection (
      run, voltages, (TestSelection){ 0, voltages->n_channels, 0, n_times });
}

void
test_assert_ranges (const TestRun *run, const gchar *expected)
{
  g_autoptr (GString) ranges = g_string_new (NULL);

  for (guint i = 0; i < run->buffers->len; i++) {
    GstBuffer *buffer = run->buffers->pdata[i];

    g_string_append_printf (ranges, "%s%s%u-%u", i > 0 ? " " : "",
        GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP) ? "lost:" : "",
        (guint) GST_BUFFER_OFFSET (buffer),
        (guint) GST_BUFFER_OFFSET_END (buffer));
  }
  fail_unless_equals_string (ranges->str, expected);
}

void
test_assert_number (const TestRun *run, const gchar *field, gdouble value)
{
  const gdouble actual =
      gst_xcorr_info_get_number (&run->stream->info, field, NAN);

  fail_unless (fabs (actual - value) <= 1e-15 * fabs (value),
      "%s is %.17g, not %.17g", field, actual, value);
}

void
test_assert_integer (const TestRun *run, const gchar *field, gint64 value)
{
  fail_unless_equals_int64 (
      gst_xcorr_info_get_integer (&run->stream->info, field, G_MININT64),
      value);
}

static void
write_damaged (GRand *random, const gchar *path, GBytes *original)
{
  static const gchar marks[] = "0123456789999-.eE'/=# \n\xff";
  const gsize size = g_bytes_get_size (original);
  g_autofree gchar *bytes = g_memdup2 (g_bytes_get_data (original, NULL), size);

  /* Most of a header is spaces, where damage tells little. */
  for (guint n_left = 1 + pick_below (random, 3); n_left > 0;) {
    const guint place = pick_below (random, size - 1);

    if (g_ascii_isgraph (bytes[place])) {
      bytes[place + pick_below (random, 2)] =
          marks[pick_below (random, sizeof marks)];
      n_left--;
    }
  }
  (void) remove (path);
  test_append_file (path, bytes, size);
}

void
test_survives_damage (const gchar *source, const gchar *path)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (5);
  g_autoptr (GBytes) original = test_read_file (path);
  guint n_refused = 0;

  for (guint turn = 0; turn < DAMAGE_TURNS; turn++) {
    write_damaged (random, path, original);

    g_autoptr (GstElement) pipeline =
        test_parse ("%s location=%s ! fakesink name=out", source, path);
    g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
    fail_unless (run->error != NULL || run->buffers->len > 0);
    fail_if (run->error != NULL && strstr (run->error, "GStreamer error"));
    n_refused += run->error != NULL;
  }
  fail_unless (n_refused > 0 && n_refused < DAMAGE_TURNS);
}

gint64
test_query_duration (const gchar *source, GstFormat format)
{
  g_autoptr (GstElement) pipeline = test_parse ("%s ! fakesink", source);
  gint64 duration = -1;

  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  fail_unless_equals_int (
      gst_element_get_state (pipeline, NULL, NULL, GST_CLOCK_TIME_NONE),
      GST_STATE_CHANGE_SUCCESS);
  fail_unless (gst_element_query_duration (pipeline, format, &duration));
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return duration;
}

void
test_append_file (const gchar *path, gconstpointer data, gsize size)
{
  FILE *file = fopen (path, "ab");

  g_assert_nonnull (file);
  fail_unless_equals_uint64 (fwrite (data, 1, size, file), size);
  fail_unless_equals_int (fclose (file), 0);
}

void
test_resize_file (const gchar *path, gint64 change)
{
  struct stat status;

  fail_unless_equals_int (stat (path, &status), 0);
  fail_unless_equals_int (truncate (path, status.st_size + change), 0);
}

static void
append_padded (const gchar *path, gconstpointer data, gsize size, gboolean pads)
{
  /* What the padding holds must not matter. */
  g_autofree gchar *padding = g_strnfill ((512 - size % 512) % 512, '#');

  test_append_file (path, data, size);
  if (pads)
    test_append_file (path, padding, strlen (padding));
}

static GString *
format_cards (const gchar *list)
{
  g_auto (GStrv) cards = g_strsplit (list, ";", 0);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  GString *header = g_string_new (NULL);

  for (gchar **card = cards; *card != NULL; card++) {
    gchar *value = strchr (*card, '=');

    if (value == NULL)
      continue;
    *value++ = '\0';
    if (g_hash_table_add (seen, *card) && *value != '\0')
      g_string_append_printf (header, "%-8s= %-70s", *card, value);
  }
  g_string_append_printf (header, "%-80s", "END");
  return header;
}

void
test_guppi_append (
    const gchar *path, const TestGuppi *guppi, guint index, const gchar *cards)
{
  const TestVoltages *voltages = &guppi->voltages;
  g_autoptr (GByteArray) data = g_byte_array_new ();

  test_voltages_store (data, voltages, guppi->is_simple ? "TAFP" : "AFTP",
      (guint64) index * (guppi->n_times - guppi->overlap), guppi->n_times,
      index > 0 ? guppi->overlap : 0);

  g_autofree gchar *list = g_strdup_printf (
      "%s;%s;BLOCSIZE=%u;NANTS=%u;OBSNCHAN=%u;NPOL=%u;NBITS=%u;OVERLAP=%u;"
      "DIRECTIO=%d;PKTFMT='%s';DATATYPE='%s';PIPERBLK=%d;PKTIDX=%u",
      cards, guppi->cards != NULL ? guppi->cards : "", data->len,
      voltages->n_antennas, voltages->n_antennas * voltages->n_channels,
      voltages->n_pols, voltages->sample_bits / 2, guppi->overlap,
      guppi->pads_header, guppi->is_simple ? "SIMPLE  " : "1SFA    ",
      voltages->is_half || voltages->sample_bits == 64 ? "FLOAT" : "INTEGER",
      TEST_PKTIDX_STEP, index * TEST_PKTIDX_STEP);
  g_autoptr (GString) header = format_cards (list);
  append_padded (path, header->str, header->len, guppi->pads_header);
  append_padded (path, data->data, data->len, guppi->pads_data);
}

void
test_guppi_write (const gchar *path, const TestGuppi *guppi, guint n_blocks)
{
  (void) remove (path);
  for (guint index = 0; index < n_blocks; index++)
    test_guppi_append (path, guppi, index, "");
}
