/* The scripts of pipelines/ under mpirun. */
#include "tests/elements/mpi/mpirun.h"
#include "tests/support/suite.h"
#include "tests/support/tables.h"

#define CUTE \
  "data_filename= ../a\nrandom_filename= ../b\noutput_filename= out.dat\n" \
  "input_format= 2\nlog_bin= 0\ndim1_max= 9\ndim1_nbin= 3\n"

static void
write_inputs (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint i = 0; i < 2; i++) {
    g_autoptr (GString) text = g_string_new (NULL);

    for (guint cell = 0; cell < 300 * 4; cell++)
      g_string_append_printf (text, "%g%c",
          g_rand_double_range (random, 0.1, cell % 4 < 2 ? 20 : 2),
          cell % 4 < 3 ? ' ' : '\n');
    test_write_file (i == 0 ? "a" : "b", text->str, -1);
  }
  test_write_file (
      "rr.dat", "1.5 0 1 1 1 900\n4.5 0 1 1 1 2500\n7.5 0 1 1 1 3000\n", -1);
  test_write_file (
      "saved.ini", CUTE "corr_type= angular\nRR_filename= ../rr.dat\n", -1);
  test_write_file ("slices.ini",
      CUTE "corr_type= angular_cross\ndim3_min= 0\ndim3_max= 2\ndim3_nbin= 2\n",
      -1);
  test_run_free (test_launch (
      "arraytestsrc shape=12x12x12 seed=1 ! arraysink location=map.mrc "
      "arraytestsrc shape=40x48 seed=2 ! arraysink location=image.mrc"));
}

static guint
count_mentions (const gchar *text, const gchar *part)
{
  guint count = 0;

  for (; (text = strstr (text, part)) != NULL; text++)
    count++;
  return count;
}

/* In the folder `ranks`, with the scripts on the path. */
static TestOutcome
run_on_ranks (const gchar *command)
{
  g_autofree gchar *folder = test_source_path ("pipelines");
  g_autofree gchar *quoted = g_shell_quote (folder);
  g_autofree gchar *text = g_strconcat (
      "PATH=", quoted, ":$PATH; mkdir -p ranks; cd ranks; ", command, NULL);

  return test_mpirun (3, text);
}

static const struct {
  const gchar *command;
  const gchar *rounded; /* an output whose last digits may differ */
  gboolean is_shared;
} runs[] = {
  { "twopoint ../a ../b --columns x,y,z,w --bins 1,3,9 --regions 4", "none",
      TRUE },
  { "cute ../saved.ini", "none", TRUE },
  { "cute ../slices.ini", "none", FALSE },
  { "template-match ../map.mrc ../image.mrc --defocus-angstrom none "
    "--map-pixel-angstrom 2 "
    "--pixel-angstrom 2 --step-deg 45 --psi-step-deg 60 --score raw "
    "--threshold 2 --maps "
    "best,psi",
      "*.star", TRUE },
};

GST_START_TEST (a_script_shares_its_work_and_writes_once)
{
  g_autofree gchar *in_folder =
      g_strconcat ("mkdir alone; cd alone; ", runs[__i__].command, NULL);
  g_autofree gchar *printing = g_strconcat ("cd alone; PMI_SIZE=3 PMI_RANK=0 ",
      runs[__i__].command, " --print", NULL);

  write_inputs ();

  g_auto (TestOutcome) alone = test_shell (in_folder, "", 0);
  g_auto (TestOutcome) shared = run_on_ranks (runs[__i__].command);
  fail_unless (shared.status == 0, "%s", shared.errors);
  test_assert_mentions (shared.output, "wrote ");
  fail_unless_equals_string (shared.output, alone.output);
  test_shell_well ("diff -r -x \"$1\" alone ranks >&2", runs[__i__].rounded);
  ck_assert_uint_eq (count_mentions (shared.errors, "rank 0 does all"),
      !runs[__i__].is_shared);
  if (runs[__i__].is_shared) {
    g_auto (TestOutcome) printed = test_shell (printing, "", 0);

    test_assert_mentions (printed.output, " shard=auto ");
  }
}
GST_END_TEST

static const struct {
  const gchar *command;
  const gchar *cause;
} failures[] = {
  { "twopoint ../a --mode x", "--mode is 'x'" },
  { "image obs.uvh5", "cannot share its work" },
  { "mkdir ../$RANK; cd ../$RANK; ((RANK == 2)) || cp ../a .; twopoint a --box "
    "20 "
    "--bins 1,3 --columns x,y,z -o ../ranks/xi.txt",
      "twopoint: the run failed" },
};

GST_START_TEST (a_failure_is_told_once_and_leaves_nothing)
{
  write_inputs ();

  g_auto (TestOutcome) outcome = run_on_ranks (failures[__i__].command);
  fail_unless (outcome.status != 0);
  fail_unless (count_mentions (outcome.errors, failures[__i__].cause) == 1,
      "%s", outcome.errors);
  test_shell_well ("rmdir ranks", "");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, a_script_shares_its_work_and_writes_once, runs);
  TEST_ADD_FOR_EACH (
      cases, a_failure_is_told_once_and_leaves_nothing, failures);
}

TEST_MAIN (add_cases)
