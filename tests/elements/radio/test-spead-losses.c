/* What speaddepay makes of packets that a bad network has handled. */
#include <string.h>

#include "tests/support/correlation.h"
#include "tests/support/spead-journey.h"
#include "tests/support/suite.h"

#define PAY "speadpay packet-bytes=640"

static gboolean
is_hit (const guint8 *holes, gsize offset, gsize index, gsize size)
{
  return memchr (holes + offset + index * size, 1, size) != NULL;
}

static GPtrArray *
send_buffers (const gchar *caps, GPtrArray *buffers)
{
  return test_spead_send_array (
      &(TestArray){ .caps = caps, .buffers = buffers }, "packet-bytes=640");
}

GST_START_TEST (lost_voltages_lower_just_the_weights_that_they_hit)
{
  static const gchar *const formats[] = { "ci8", "ci4", "ci16" };
  enum {
    N_SLABS = 24,
    SLABS_IN_DUMP = 4
  };
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  const gsize length = g_rand_int_range (random, 50, 80);
  const gsize n_samples = N_SLABS * length;
  const gsize n_masks = __i__ % 2; /* the sender's own, for each antenna */
  g_autoptr (TestVoltages) voltages =
      test_voltages_new ((NaiveVoltages){ .format = formats[__i__ % 3],
                             .n_antennas = g_rand_int_range (random, 3, 6),
                             .n_channels = g_rand_int_range (random, 3, 6),
                             .n_samples = n_samples,
                             .n_pols = 2,
                             .n_mask_channels = n_masks },
          __i__);
  NaiveVoltages shape = voltages->shape;
  const gsize n_rows = shape.n_antennas * shape.n_channels;
  const gsize sample_bytes = 2 * naive_number_bytes (shape.format);
  const gsize mask_offset = XC_ROUND_UP (n_rows * length * sample_bytes, 256);

  for (gsize i = 0; i < shape.n_antennas * n_masks * n_samples; i += 17)
    voltages->valid[i] = 0;

  g_autoptr (GPtrArray) slabs = test_voltages_cut (voltages, length);
  g_autoptr (GPtrArray) sent = send_buffers (voltages->caps, slabs);
  g_auto (TestJourney) journey = test_journey_make (sent, __i__);
  guint8 *valid = g_malloc (n_rows * n_samples);
  guint8 *data = g_memdup2 (shape.data, n_rows * n_samples * sample_bytes);
  g_autoptr (GBytes) all_valid = g_bytes_new_take (valid, n_rows * n_samples);
  g_autoptr (GBytes) all_data =
      g_bytes_new_take (data, n_rows * n_samples * sample_bytes);

  for (gsize start = 0; start < n_samples; start += length) {
    g_autofree guint8 *holes = test_journey_holes (
        &journey, 0, start, gst_buffer_get_size (slabs->pdata[0]));

    for (gsize i = 0; i < n_rows * length; i++) {
      const gsize antenna = i / length / shape.n_channels;
      const gsize time = start + i % length;
      const gsize cell = i / length * n_samples + time;

      valid[cell] = n_masks == 0 ||
          (voltages->valid[antenna * n_samples + time] &&
              !is_hit (holes, mask_offset, antenna * length + i % length, 1));
      if (is_hit (holes, 0, i, sample_bytes)) {
        valid[cell] = 0;
        memset (data + cell * sample_bytes, 0, sample_bytes);
      }
    }
  }

  g_autoptr (TestRun) received = test_journey_arrive (&journey, "");
  test_assert_plane (received, "valid", all_valid);
  test_assert_plane (received, "data", all_data);

  TestIntegration dumps[N_SLABS / SLABS_IN_DUMP];
  const gsize span = SLABS_IN_DUMP * length;
  for (gsize i = 0; i < G_N_ELEMENTS (dumps); i++)
    dumps[i] = (TestIntegration){ i * span, (i + 1) * span, span };
  shape.valid = valid;
  shape.n_mask_channels = shape.n_channels;
  g_autoptr (TestRun) correlated =
      test_journey_arrive (&journey, "! correlator integration-rate=4");
  test_check_visibilities (
      correlated, &shape, dumps, G_N_ELEMENTS (dumps), (TestExpectation){ 0 });
}
GST_END_TEST

enum {
  DATA,
  WEIGHTS,
  FLAGS,
  ANTENNAS,
  TIME,
  DURATION,
  UVW,
  N_PLANES
};
static const gsize cell_bytes[] = { 8, 4, 1, 8, 8, 8, 24 };

static void
assert_cell (GstBuffer *actual, GstBuffer *sent, const GstXcorrLayout *layout,
    guint plane, gsize index, gboolean is_lost)
{
  const gsize offset = layout->offsets[plane] + index * cell_bytes[plane];
  guint8 wanted[24] = { plane == FLAGS };

  if (!is_lost)
    gst_buffer_extract (sent, offset, wanted, cell_bytes[plane]);
  if (gst_buffer_memcmp (actual, offset, wanted, cell_bytes[plane]) != 0)
    fail ("number %zu of plane %u must be %s", index, plane,
        is_lost ? "lost" : "kept");
}

#define N_ROWS 28
#define VISIBILITIES \
  "skysimsrc content=visibility antennas=7 channels=6 dumps=9 slab-size=2 " \
  "phase-centre=zenith"

/* The first slab of an array that names any row names them for all. */
static gboolean
find_rows (
    const guint8 *holes, const GstXcorrLayout *layout, gboolean *is_named)
{
  gboolean has_any = FALSE;

  for (gsize row = 0; row < N_ROWS; row++) {
    is_named[row] = TRUE;
    for (guint plane = ANTENNAS; plane < N_PLANES; plane++)
      if (is_hit (holes, layout->offsets[plane], row, cell_bytes[plane]))
        is_named[row] = FALSE;
    has_any |= is_named[row];
  }
  return has_any;
}

GST_START_TEST (lost_visibilities_are_flagged_and_weigh_nothing)
{
  g_autoptr (TestRun) source =
      test_launch (VISIBILITIES " ! fakesink name=out");
  g_autoptr (GPtrArray) sent = test_spead_send (VISIBILITIES " ! " PAY);
  g_auto (TestJourney) journey = test_journey_make (sent, __i__);
  g_autoptr (TestRun) run = test_journey_arrive (&journey, "");
  gboolean is_named[N_ROWS], has_rows = FALSE;
  GstXcorrLayout layout;

  gst_xcorr_info_layout (&source->stream->info, 2, &layout);
  fail_unless_equals_int (run->buffers->len, source->buffers->len);
  for (guint k = 0; k < run->buffers->len; k++) {
    GstBuffer *actual = run->buffers->pdata[k];
    GstBuffer *slab = source->buffers->pdata[k];
    g_autofree guint8 *holes = test_journey_holes (
        &journey, k / 3, GST_BUFFER_OFFSET (slab), layout.size);

    if (k % 3 == 0 || !has_rows)
      has_rows = find_rows (holes, &layout, is_named);
    fail_unless (GST_BUFFER_OFFSET (actual) == GST_BUFFER_OFFSET (slab) &&
        GST_BUFFER_PTS (actual) == GST_BUFFER_PTS (slab));
    for (gsize i = 0; i < layout.sizes[FLAGS]; i++) {
      const gsize row = i / (layout.sizes[FLAGS] / N_ROWS);
      gboolean is_lost = !is_named[row];

      for (guint plane = DATA; plane <= FLAGS; plane++)
        is_lost |= is_hit (holes, layout.offsets[plane], i, cell_bytes[plane]);
      for (guint plane = DATA; plane < N_PLANES; plane++)
        assert_cell (actual, slab, &layout, plane, plane <= FLAGS ? i : row,
            plane <= FLAGS ? is_lost : !is_named[row]);
    }
  }

  /* Elements downstream must take what stands in for the losses. */
  if (__i__ < 2)
    test_run_free (test_journey_arrive (&journey,
        "! tee name=t ! uvh5sink location=out.uvh5 t. ! queue ! visintegrator "
        "cadence-s=2 ! gridder size=8"));
}
GST_END_TEST

/* Loses the packets of a slab that start from @first_byte to before @end_byte.
 */
static void
lose_bytes (GPtrArray *packets, guint64 array, guint64 start,
    guint64 first_byte, guint64 end_byte)
{
  for (guint i = packets->len; i-- > 0;) {
    GstBuffer *packet = packets->pdata[i];
    const guint64 offset = test_packet_get (packet, TEST_HEAP_OFFSET);

    if (test_packet_has (packet, TEST_ITEM_FIRST_PLANE) &&
        test_packet_get (packet, TEST_ITEM_ARRAY) == array &&
        test_packet_get (packet, TEST_ITEM_START) == start &&
        offset >= first_byte && offset < end_byte)
      g_ptr_array_remove_index (packets, i);
  }
}

GST_START_TEST (a_row_lost_in_the_first_dump_is_averaged_from_the_others)
{
  g_autoptr (GPtrArray) packets = test_spead_send (VISIBILITIES " ! " PAY);
  const guint64 size =
      test_packet_get (packets->pdata[packets->len - 4], TEST_HEAP_SIZE);

  /* The last rows' uvw. */
  lose_bytes (packets, 0, 0, size - 512, size);
  g_autoptr (TestRun) run =
      test_spead_receive (packets, "! visintegrator cadence-s=2", NULL);
  fail_if (run->error != NULL, "%s", run->error);
  g_autoptr (GBytes) bytes = test_run_plane (run, "duration");
  const gdouble *durations = g_bytes_get_data (bytes, NULL);

  fail_unless_equals_uint64 (
      g_bytes_get_size (bytes), 3 * N_ROWS * sizeof *durations);
  fail_unless (durations[0] == 2 && durations[N_ROWS - 1] == 1.5);
  for (gsize row = 0; row < N_ROWS; row++)
    fail_unless (durations[row] >= 1.5 && durations[N_ROWS + row] == 2);
}
GST_END_TEST

/* Array k lacks its slab k, and calibrator joins the slabs of each. */
GST_START_TEST (an_element_that_takes_whole_arrays_goes_on_without_a_slab)
{
  g_autoptr (GPtrArray) packets = test_spead_send (VISIBILITIES " ! " PAY);

  test_write_file (
      "sky.txt", "SOURCE a 9.4 40.6\nFREQ 1.4e9 9 0 0 0\nENDSOURCE\n", -1);
  for (guint k = 0; k < 3; k++)
    lose_bytes (packets, k, 2 * k, 0, G_MAXUINT64);
  g_autoptr (TestRun) source =
      test_launch (VISIBILITIES " ! fakesink name=out");
  g_autoptr (TestRun) run =
      test_spead_receive (packets, "! calibrator sources=sky.txt", NULL);
  fail_if (run->error != NULL, "%s", run->error);
  g_autoptr (GBytes) uvw = test_run_plane (source, "uvw");
  g_autoptr (GBytes) weight_bytes = test_run_plane (run, "weights");
  g_autoptr (GBytes) flag_bytes = test_run_plane (run, "flags");
  const gfloat *weights = g_bytes_get_data (weight_bytes, NULL);
  const guint8 *flags = g_bytes_get_data (flag_bytes, NULL);

  test_assert_plane (run, "uvw", uvw);
  for (gsize i = 0; i < 9 * N_ROWS * 6 * 4; i++) {
    const gboolean is_lost = i / (N_ROWS * 6 * 4) == i / 4 % 6 / 2;

    if (flags[i] != is_lost || (weights[i] == 0) != is_lost)
      fail ("value %zu has the flag %d and the weight %g", i, flags[i],
          weights[i]);
  }
  g_autoptr (TestRun) gridded = test_spead_receive (
      packets, "! gridder size=8 combine-channels=true", NULL);
  fail_if (gridded->error != NULL, "%s", gridded->error);
}
GST_END_TEST

GST_START_TEST (another_array_loses_each_slab_that_is_hit)
{
  g_autoptr (TestArray) array = test_array_new (__i__ == 0
          ? TEST_CAPS ("format=f32,axes=y:x,y=100,x=77")
          : TEST_CAPS ("content=voltage,format=ci8,axes=ant:chan:time:"
                       "pol,ant=7,chan=11,time=100,pol=2"),
      100, 4);
  g_autoptr (GPtrArray) sent = send_buffers (array->caps, array->buffers);
  g_auto (TestJourney) journey = test_journey_make (sent, 4);
  g_autoptr (TestRun) run = test_journey_arrive (&journey, "mask-losses=false");
  const gsize size = 4 * 77 * 4;

  fail_unless_equals_int (run->buffers->len, array->buffers->len);
  for (guint i = 0; i < run->buffers->len; i++) {
    g_autofree guint8 *holes = test_journey_holes (&journey, 0, 4 * i, size);
    g_autofree guint8 *wanted = g_malloc0 (size);
    const gboolean is_lost = is_hit (holes, 0, 0, size);

    if (!is_lost)
      gst_buffer_extract (array->buffers->pdata[i], 0, wanted, size);
    gst_check_buffer_data (run->buffers->pdata[i], wanted, size);
    fail_unless (is_lost ==
        GST_BUFFER_FLAG_IS_SET (run->buffers->pdata[i], GST_BUFFER_FLAG_GAP));
  }
}
GST_END_TEST

static TestArray *
new_rows (void)
{
  return test_array_new (TEST_CAPS ("format=u8,axes=y:x,y=0,x=600"), 120, 3);
}

GST_START_TEST (disorder_within_the_window_costs_nothing)
{
  g_autoptr (TestArray) array = new_rows ();
  g_autoptr (GPtrArray) packets = send_buffers (array->caps, array->buffers);
  TestCounts counts;

  /* All backwards: the stops come first, and the start last. */
  for (guint i = 0, k = packets->len - 1; i < k; i++, k--) {
    gpointer packet = packets->pdata[i];

    packets->pdata[i] = packets->pdata[k];
    packets->pdata[k] = packet;
  }
  g_autoptr (TestRun) run =
      test_spead_receive (packets, "window-heaps=48", &counts);
  test_assert_array (run, array);
  fail_unless (counts.lost + counts.late + counts.malformed == 0);
  fail_unless_equals_string (run->warnings->str, "");
}
GST_END_TEST

/* Well-formed packets that are wrong: bursts of far counters, a whole heap with
 * one, and first packets with the wrong size or place. */
GST_START_TEST (stray_packets_cost_nothing)
{
  g_autoptr (TestArray) array = new_rows ();
  g_autoptr (GPtrArray) sent = send_buffers (array->caps, array->buffers);
  g_autoptr (GPtrArray) packets = test_packets_new ();
  TestCounts counts;

  g_ptr_array_add (packets, gst_buffer_copy_deep (sent->pdata[0]));
  test_packet_set (packets->pdata[0], TEST_HEAP_COUNTER, 1ULL << 40);
  for (guint i = 0; i < sent->len - 2; i++) {
    GstBuffer *packet = sent->pdata[i];
    const guint64 heap = test_packet_get (packet, TEST_HEAP_COUNTER);
    const gboolean is_first = test_packet_get (packet, TEST_HEAP_OFFSET) == 0;

    for (guint k = 0; is_first && heap >= 5 && heap < 8 && k < 20; k++) {
      GstBuffer *stray = gst_buffer_copy_deep (packet);

      test_packet_set (stray,
          heap == 5       ? TEST_HEAP_SIZE
              : heap == 6 ? TEST_ITEM_START
                          : TEST_HEAP_COUNTER,
          5000 + 100 * k);
      if (heap == 7 || k == 0)
        g_ptr_array_add (packets, stray);
      else
        gst_buffer_unref (stray);
    }
    g_ptr_array_add (packets, gst_buffer_ref (packet));
  }

  g_autoptr (TestRun) run = test_spead_receive (packets, "", &counts);
  test_assert_array (run, array);
  fail_unless_equals_uint64 (counts.malformed, 23);
  fail_unless_equals_uint64 (counts.lost, 0);
}
GST_END_TEST

/* SPEAD has no checksum, so values may be wrong; but the stream stays sound,
 * and most of it comes through. */
GST_START_TEST (flipped_bits_leave_a_stream_that_can_be_read)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  g_autoptr (GPtrArray) packets = test_spead_send (__i__ % 2
          ? VISIBILITIES " ! " PAY
          : "skysimsrc antennas=3 channels=4 samples=1080 slab-size=40 ! " PAY);
  guint n_good = 0;

  for (guint i = 0; i < packets->len; i++)
    if (test_packet_get (packets->pdata[i], TEST_HEAP_COUNTER) > 2 &&
        !test_packet_has (packets->pdata[i], TEST_CONTROL) &&
        g_rand_int_range (random, 0, 10) == 0) {
      const gsize offset = g_rand_int_range (random, 0, 112);
      guint8 byte = 0;

      gst_buffer_extract (packets->pdata[i], offset, &byte, 1);
      gst_buffer_memset (packets->pdata[i], offset,
          byte ^ 1 << g_rand_int_range (random, 0, 8), 1);
    }

  g_autoptr (TestRun) run = test_spead_receive (
      packets, "max-heap-bytes=100000 ! arrayconvert plane=data", NULL);
  fail_if (run->error != NULL, "%s", run->error);
  for (guint i = 0; i < run->buffers->len; i++)
    n_good +=
        !GST_BUFFER_FLAG_IS_SET (run->buffers->pdata[i], GST_BUFFER_FLAG_GAP);
  fail_unless (n_good >= 20, "%u of 27 slabs came", n_good);
}
GST_END_TEST

static void
assert_slabs (const TestRun *run, guint n_before, const TestArray *array,
    guint first_sent)
{
  fail_if (run->error != NULL, "%s", run->error);
  fail_unless_equals_int (
      run->buffers->len - n_before, array->buffers->len - first_sent);
  for (guint i = n_before; i < run->buffers->len; i++) {
    GstBuffer *sent = array->buffers->pdata[first_sent + i - n_before];
    GstMapInfo map;

    fail_unless (gst_buffer_map (sent, &map, GST_MAP_READ));
    gst_check_buffer_data (run->buffers->pdata[i], map.data, map.size);
    gst_buffer_unmap (sent, &map);
    fail_unless_equals_uint64 (
        GST_BUFFER_OFFSET (run->buffers->pdata[i]), GST_BUFFER_OFFSET (sent));
  }
}

GST_START_TEST (a_receiver_can_join_late)
{
  g_autoptr (TestArray) array = new_rows ();
  g_autoptr (GPtrArray) packets = send_buffers (array->caps, array->buffers);
  TestCounts counts;

  while (test_packet_get (packets->pdata[0], TEST_ITEM_START) < 10 * 3)
    g_ptr_array_remove_index (packets, 0);
  g_autoptr (TestRun) run = test_spead_receive (packets, "", &counts);
  assert_slabs (run, 0, array, 16);
  fail_unless_equals_uint64 (counts.undescribed_heaps, 6);

  while (test_packet_get (packets->pdata[0], TEST_ITEM_START) < 33 * 3)
    g_ptr_array_remove_index (packets, 0);
  g_autoptr (TestRun) too_late = test_spead_receive (packets, "", NULL);
  test_assert_mentions (too_late->error, "7 heaps came, but no description");
}
GST_END_TEST

GST_START_TEST (a_sender_that_begins_again_is_followed)
{
  g_autoptr (TestArray) array = new_rows ();
  g_autoptr (GPtrArray) packets = send_buffers (array->caps, array->buffers);

  g_ptr_array_set_size (packets, (gint) packets->len - 3);
  g_ptr_array_extend_and_steal (
      packets, send_buffers (array->caps, array->buffers));
  g_autoptr (TestRun) run = test_spead_receive (packets, "", NULL);

  /* The second array begins with a lost slab, then jumps over the 25 heaps
   * that it takes to be sure. The first 3 of those and one more had no data. */
  assert_slabs (run, 41, array, 21);
  fail_unless (GST_BUFFER_OFFSET (run->buffers->pdata[40]) == 0 &&
      GST_BUFFER_FLAG_IS_SET (run->buffers->pdata[40], GST_BUFFER_FLAG_GAP));
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_loop_test (cases,
      lost_voltages_lower_just_the_weights_that_they_hit, 0,
      TEST_JOURNEY_SEEDS);
  tcase_add_loop_test (cases, lost_visibilities_are_flagged_and_weigh_nothing,
      0, TEST_JOURNEY_SEEDS);
  tcase_add_test (
      cases, a_row_lost_in_the_first_dump_is_averaged_from_the_others);
  tcase_add_test (
      cases, an_element_that_takes_whole_arrays_goes_on_without_a_slab);
  tcase_add_loop_test (cases, another_array_loses_each_slab_that_is_hit, 0, 2);
  tcase_add_test (cases, disorder_within_the_window_costs_nothing);
  tcase_add_test (cases, stray_packets_cost_nothing);
  tcase_add_loop_test (cases, flipped_bits_leave_a_stream_that_can_be_read, 0,
      TEST_JOURNEY_SEEDS);
  tcase_add_test (cases, a_receiver_can_join_late);
  tcase_add_test (cases, a_sender_that_begins_again_is_followed);
}

TEST_MAIN (add_cases)
