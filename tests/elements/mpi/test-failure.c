/* One rank fails; the job must end, say why and leave no result. */
#include <glib/gstdio.h>

#include "plugin/ranks/group.h"
#include "tests/elements/mpi/mpirun.h"
#include "tests/support/calibration.h"
#include "tests/support/suite.h"

#define SKY TEST_QUIET_ARRAY "antennas=8 sources=one.txt channels=3 "
#define CALIBRATOR \
  "! calibrator sources=one.txt band-channels=1 solutions=old.h5 "
#define SHARED SKY "dumps=4 shard=auto " CALIBRATOR
#define OLD "! arraysink location=old.npy "
#define ON(rank, text) "$([ $RANK != " rank " ] || echo " text ") "
/* It fails at its fourth buffer, when the others are long done. */
#define LATE_ERROR \
  "fakesrc num-buffers=4 ! identity sleep-time=200000 " \
  "! identity error-after=4 ! fakesink async=false"
#define REQUESTED "Failed after iterations as requested"

static const struct {
  const gchar *line, *cause;
} failures[] = {
  { SHARED "! mpireduce " OLD ON ("2", "filesrc location=absent ! fakesink"),
      "absent" },
  { SKY "dumps=4 shard=auto " ON ("1", "! identity error-after=3") CALIBRATOR
      "! mpireduce " OLD,
      REQUESTED },
  /* The other ranks have all their own data for a file each. */
  { SHARED "! tee name=t ! arraysink location=part{rank}.npy "
           "t. ! mpireduce ! identity error-after=4 " OLD,
      REQUESTED },
  { SHARED "! mpireduce " OLD ON ("2", LATE_ERROR), REQUESTED },
  /* Without the news, the others would never end. */
  { SKY "dumps=0 shard=auto " ON ("1", "! identity error-after=3") "! fakesink",
      "rank 1 failed: identity0" },
};

static void
write_old_files (void)
{
  test_write_five_sources ();
  test_write_file ("old.h5", "old", -1);
  test_write_file ("old.npy", "old", -1);
}

static void
assert_old_files_stand (void)
{
  test_write_file ("expected", "old", -1);
  test_assert_same_files ("old.h5", "expected");
  test_assert_same_files ("old.npy", "expected");
  g_unlink ("expected");
}

GST_START_TEST (a_failed_rank_ends_the_job_and_nothing_is_replaced)
{
  write_old_files ();
  test_mpi_launch_fails (3, failures[__i__].cause, "%s", failures[__i__].line);
  assert_old_files_stand ();

  g_autofree gchar *files = test_list_files ();
  fail_unless_equals_string (files, "five.txt old.h5 old.npy one.txt");
}
GST_END_TEST

/* Rank 1 is held up by a pipe after it has sent all, and is killed once rank 0
 * has had the last buffer. */
GST_START_TEST (a_killed_rank_ends_the_job_and_nothing_is_replaced)
{
  write_old_files ();

  g_auto (TestOutcome) outcome = test_mpirun (2,
      "if [ $RANK = 1 ]; then mkfifo pipe; exec 3<>pipe; "
      "(until [ -e 3.seen ]; do sleep 0.05; done; sleep 0.3; kill -9 $$) & fi; "
      "exec gst-launch-1.0 -q " SHARED "! mpireduce ! tee name=t " OLD
      "t. ! multifilesink location=%d.seen async=false sync=false " ON (
          "1", "fdsrc fd=3 ! fakesink async=false"));
  fail_unless (outcome.status != 0);
  fail_unless (
      g_file_test ("3.seen", G_FILE_TEST_EXISTS), "%s", outcome.errors);
  assert_old_files_stand ();
}
GST_END_TEST

#define SERIES(name) "! uvh5sink integrations-per-file=1 location=" name ".uvh5"

GST_START_TEST (a_series_keeps_only_files_that_are_whole)
{
  test_write_five_sources ();
  test_run_free (test_launch (SKY "dumps=4 " SERIES ("good")));
  test_write_file ("bad.0000.uvh5", "old", -1);
  test_write_file ("expected", "old", -1);
  /* The delay lets rank 0 write all that it can. */
  test_mpi_launch_fails (2, REQUESTED,
      SKY "dumps=4 shard=auto " ON ("1",
          "! identity sleep-time=150000 ! identity error-after=4") "! "
                                                                   "mpireduce"
                                                                   " " SERIES (
                                                                       "bad"));

  test_assert_same_files ("bad.0000.uvh5", "expected");
  if (g_file_test ("bad.0001.uvh5", G_FILE_TEST_EXISTS))
    test_assert_same_files ("bad.0001.uvh5", "good.0001.uvh5");
  fail_if (g_file_test ("bad.0003.uvh5", G_FILE_TEST_EXISTS));
}
GST_END_TEST

GST_START_TEST (only_rank_0_warns_of_no_data_or_needs_the_folder)
{
  test_write_five_sources ();
  fail_unless (g_mkdir ("0", 0755) == 0);

  g_auto (TestOutcome) outcome = test_mpirun (2,
      "gst-launch-1.0 " SKY "shard=auto num-buffers=0 ! mpireduce "
      "! arraysink location=$RANK/out.npy &>log$RANK; "
      "grep -c 'no data' log$RANK >said$RANK || true");
  fail_unless_equals_int (outcome.status, 0);
  test_write_file ("once", "1\n", -1);
  test_write_file ("never", "0\n", -1);
  test_assert_same_files ("said0", "once");
  test_assert_same_files ("said1", "never");
}
GST_END_TEST

static const struct {
  const gchar *variables;
  gboolean is_one_of_several;
} launchers[] = {
  { "OMPI_COMM_WORLD_SIZE=2", TRUE },
  { "PMI_SIZE=2", TRUE },
  { "SLURM_STEP_NUM_TASKS=2", TRUE },
  /* A batch script, and mpirun -n 1 within a job. */
  { "SLURM_NTASKS=2", FALSE },
  { "SLURM_STEP_NUM_TASKS=2 OMPI_COMM_WORLD_SIZE=1", FALSE },
};

GST_START_TEST (several_ranks_need_the_plugin_to_shard)
{
  const gboolean is_refused = launchers[__i__].is_one_of_several;
  g_autoptr (GstPlugin) plugin = gst_plugin_load_by_name ("xcorr");
  g_autofree gchar *command = g_strdup_printf (
      "mkdir only; ln -s \"$1\" only; export GST_PLUGIN_PATH_1_0=$PWD/only "
      "LD_LIBRARY_PATH=${1%%/*}/../plugin:$LD_LIBRARY_PATH "
      "GST_PLUGIN_SYSTEM_PATH_1_0= GST_REGISTRY_1_0=$PWD/registry.bin %s; "
      "gst-launch-1.0 -q skysimsrc samples=8 shard=auto "
      "! arraysink location=out.npy || exit 1",
      launchers[__i__].variables);
  g_auto (TestOutcome) outcome = test_shell (
      command, gst_plugin_get_filename (plugin), is_refused ? 1 : 0);

  if (is_refused)
    test_assert_mentions (outcome.errors, "xcorrmpi, is missing");
}
GST_END_TEST

GST_START_TEST (the_local_rank_comes_from_the_launcher)
{
  fail_unless_equals_int (gst_xcorr_group_get_local_rank (), 0);
  g_setenv ("SLURM_STEP_NUM_TASKS", "8", TRUE);
  g_setenv ("SLURM_LOCALID", "3", TRUE);
  fail_unless_equals_int (gst_xcorr_group_get_local_rank (), 3);
  g_setenv ("PMI_SIZE", "8", TRUE);
  g_setenv ("MPI_LOCALRANKID", "2", TRUE);
  fail_unless_equals_int (gst_xcorr_group_get_local_rank (), 2);
  g_unsetenv ("SLURM_STEP_NUM_TASKS");
  g_unsetenv ("SLURM_LOCALID");
  g_unsetenv ("PMI_SIZE");
  g_unsetenv ("MPI_LOCALRANKID");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (
      cases, a_failed_rank_ends_the_job_and_nothing_is_replaced, failures);
  tcase_add_test (cases, a_killed_rank_ends_the_job_and_nothing_is_replaced);
  tcase_add_test (cases, a_series_keeps_only_files_that_are_whole);
  tcase_add_test (cases, only_rank_0_warns_of_no_data_or_needs_the_folder);
  TEST_ADD_FOR_EACH (cases, several_ranks_need_the_plugin_to_shard, launchers);
  tcase_add_test (cases, the_local_rank_comes_from_the_launcher);
}

TEST_MAIN (add_cases)
