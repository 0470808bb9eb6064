/* Sources that share their channels, against the same lines in one process. */
#include "tests/elements/mpi/mpirun.h"
#include "tests/support/hdf5-reading.h"
#include "tests/support/suite.h"
#include "tests/support/voltage-files.h"

#define SKY \
  "skysimsrc antennas=4 phase-centre=141.5,40 point-sources=141.6,40.1,200 "
#define GUPPI \
  "guppisrc location=obs.0000.raw telescope=array.toml slab-size=64 "
#define CORRELATE "! correlator integration-rate=2 partial=emit "

static const struct {
  const gchar *source, *rest, *file;
} lines[] = {
  { GUPPI, CORRELATE, "guppi.uvh5" },
  { GUPPI "skip-channels=1 channels=4", "", "voltages.npy" },
  /* This leaves a third rank without a share. */
  { GUPPI "channels=2", CORRELATE, "two.uvh5" },
  { GUPPI,
      "! c.sink arraysrc location=gains.npy ! c.gains "
      "channelizer name=c channels=4 " CORRELATE,
      "fine.uvh5" },
  { "dadasrc location=obs.dada", "! correlator integration-rate=0",
      "dada.npy" },
  { SKY "channels=7 channel-width-hz=-5e5 samples=300 slab-size=100", CORRELATE,
      "simulated.uvh5" },
  /* Only the top of this band needs more than one row for a baseline. */
  { SKY "content=visibility channels=5 frequency-hz=5e7 channel-width-hz=4e8 "
        "dumps=8 dump-s=1 slab-size=1",
      "! visintegrator cadence-s=4", "averaged.uvh5" },
  { "vissrc location=obs.uvh5 select-channels=0:3,4,6", "", "uneven.uvh5" },
};

static void
write_inputs (void)
{
  static const TestVoltages voltages = { 1, 5, 2, 16, FALSE };
  g_autoptr (GByteArray) dada = g_byte_array_new ();
  const gchar header[4096] = "HDR_SIZE 4096\nNBIT 8\nNDIM 2\nNPOL 2\nNCHAN 5\n"
                             "ORDER TFP\nFREQ 1400\nBW 5\nTSAMP 1\n";

  test_copy_example_array ();
  g_byte_array_append (dada, (const guint8 *) header, sizeof header);
  test_voltages_store (dada, &voltages, "TAFP", 0, 100, 0);
  test_write_file ("obs.dada", dada->data, dada->len);
  test_run_free (test_launch (
      "skysimsrc telescope=array.toml channels=5 samples=512 slab-size=128 "
      "! guppisink location=obs.0000.raw "
      "arraytestsrc format=cf32 shape=1x20x2 ! arraysink "
      "location=gains.npy " SKY
      "content=visibility channels=7 dumps=2 ! uvh5sink location=obs.uvh5"));
}

static gchar *
join_lines (const gchar *shard, const gchar *reduce, const gchar *prefix)
{
  GString *text = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (lines); i++)
    g_string_append_printf (text, "%s %s %s %s ! %s location=%s%s ",
        lines[i].source, shard, lines[i].rest, reduce,
        g_str_has_suffix (lines[i].file, "npy") ? "arraysink" : "uvh5sink",
        prefix, lines[i].file);
  return g_string_free (text, FALSE);
}

GST_START_TEST (any_number_of_ranks_gives_the_bits_of_one_process)
{
  g_autofree gchar *alone = join_lines ("", "", "alone-");
  g_autofree gchar *shared = join_lines ("shard=auto", "! mpireduce", "");

  write_inputs ();
  test_run_free (test_launch ("%s", alone));
  test_mpi_launch ((guint) __i__, "%s", shared);
  for (gsize i = 0; i < G_N_ELEMENTS (lines); i++) {
    g_autofree gchar *expected = g_strconcat ("alone-", lines[i].file, NULL);

    test_assert_same_files (lines[i].file, expected);
  }
}
GST_END_TEST

GST_START_TEST (each_rank_can_write_its_own_channels)
{
  write_inputs ();
  test_run_free (test_launch (
      GUPPI "skip-channels=3 " CORRELATE "! uvh5sink location=expected.uvh5"));
  test_mpi_launch (
      2, GUPPI "shard=auto " CORRELATE "! uvh5sink location=part{rank}.uvh5");
  g_free (test_hdf5_numbers ("part0.uvh5", "Header/freq_array", 3));
  test_assert_same_files ("part1.uvh5", "expected.uvh5");
}
GST_END_TEST

static const struct {
  const gchar *line, *cause;
} refusals[] = {
  { SKY "shard=auto", "or {rank} in its location" },
  { SKY "shard=auto ! correlator integration-rate=$((RANK + 1)) ! mpireduce",
      "correlator's integration-rate is 1 on rank 0 and 2 on rank 1" },
  { "dadasrc location=bare.dada shard=auto ! application/x-ndarray,"
    "frequency-hz=1.0e9,channel-width-hz=1.0e6 ! mpireduce",
      "the same frequency-hz" },
  { "arraytestsrc shape=8x8 ! m.sink dadasrc location=bare.dada shard=auto "
    "! m.reference corrmap name=m",
      "input 2 is one rank's part" },
};

GST_START_TEST (a_part_is_never_taken_for_the_whole)
{
  const gchar dada[8192] =
      "HDR_SIZE 4096\nNBIT 8\nNDIM 2\nNPOL 2\nNCHAN 4\nORDER TFP\n";

  test_write_file ("bare.dada", dada, sizeof dada);
  test_mpi_launch_fails (2, refusals[__i__].cause,
      "%s ! arraysink location=out.npy", refusals[__i__].line);

  g_autofree gchar *files = test_list_files ();
  fail_unless_equals_string (files, "bare.dada");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_loop_test (
      cases, any_number_of_ranks_gives_the_bits_of_one_process, 1, 4);
  tcase_add_test (cases, each_rank_can_write_its_own_channels);
  TEST_ADD_FOR_EACH (cases, a_part_is_never_taken_for_the_whole, refusals);
}

TEST_MAIN (add_cases)
