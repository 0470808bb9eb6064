/* Text files of numbers, in every form that they are saved in. */
#include <math.h>
#include <zlib.h>

#include "elements/formats/text/decimal.h"
#include "elements/formats/text/number-rows.h"
#include "elements/formats/text/text-file.h"
#include "tests/support/suite.h"

static void
assert_reads_as_example (const gchar *path)
{
  static const gdouble expected[] = { 1.5, -2, 300, 4, 0.25, 6 };
  g_autoptr (GError) error = NULL;
  g_autoptr (XcorrNumberRows) rows =
      xcorr_number_rows_read (path, "a|b|c", &error);

  g_assert_no_error (error);
  assert_equals_uint64 (rows->n_rows, 2);
  assert_equals_uint64 (rows->n_columns, 3);
  for (guint i = 0; i < G_N_ELEMENTS (expected); i++)
    fail_unless (rows->numbers[i] == expected[i]);
}

static const gchar *const forms[] = {
  "1.5 -2 300\n4 0.25 6",
  "  1.5\t\t-2   3e2 \n\n# a remark\n+4 .25 6. # another\n\n",
  "\t1.5\t-2\t300\n\t4\t0.25\t6\n",
  "a\tb\tc\r\n1.5\t-2\t300\r\n4\t0.25\t6\r\n\t\t\r\n",
  "a\t\tb\tc\n1.5\t\t-2\t300\n4\t\t0.25\t6\n",
  "1.5,-2,300\r4,0.25,6\r",
  "a, b, c\n1.5, -2, 300\n4, 0.25, 6\n,,\n,,\n",
  "a,b,c,\n1.5,-2,300,\n4,0.25,6,\n",
  "\"a, b\",\"\"\"c\"\"\",d\n\"1.5\",\"-2\",\"300\"\n\"4\",\"0.25\",\"6\"\n",
  "sep=;\na;b;c\n1,5;-2;300\n4;0,25;6\n",
  "1,5 -2 300\n4 0,25 6\n",
  "\"1,5\",-2,300\n4,\"0,25\",6\n",
  "1.5|-2|300\n4|0.25|6\n",
  "Survey of 2024,,\n\na,b,c\n1.5,-2,300\n4,0.25,6\n",
  "The 2 rows of a survey\n1.5 -2 300\n4 0.25 6\n",
  "\ufeff0.15D+01 \u22122 3d2\n4 0.25 0.6+001\n",
  "Mock catalogue 7\n1.5 -2 300\n4 0.25 6\n",
  "2dF galaxies\n1.5 -2 300\n4 0.25 6\n",
  "a b c\n(1) (2) (3)\n1.5 -2 300\n4 0.25 6\n",
  "2\n1.5 -2 300\n4 0.25 6\n",
  "\ufeff1.5,-2,300\n\ufeff4,0.25,6\n",
  ",a,b,c\n0,1.5,-2,300\n1,4,0.25,6\n",
  ",0,1,2\n0,1.5,-2,300\n1,4,0.25,6\n",
  "# id a b c\n1 1.5 -2 300\n2 4 0.25 6\n",
  "# caf\xe9\n1.5 -2 300\n4 0.25 6\n",
};

GST_START_TEST (every_form_gives_the_same_numbers)
{
  test_write_file ("a.txt", forms[__i__], -1);
  assert_reads_as_example ("a.txt");
}
GST_END_TEST

GST_START_TEST (gzip_members_are_joined_and_nothing_else_may_follow)
{
  static const gchar *const parts[] = { "1.5 -2 300\n", "4 0.25 6\n" };
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < 2; i++) {
    gzFile file = gzopen ("a.gz", "ab");

    gzputs (file, parts[i]);
    gzclose (file);
  }
  assert_reads_as_example ("a.gz");

  gzFile plain = gzopen ("a.gz", "abT");
  gzwrite (plain, "\0\0\0", 3);
  gzflush (plain, Z_SYNC_FLUSH);
  assert_reads_as_example ("a.gz");
  gzputs (plain, "7 8 9\n");
  gzclose (plain);
  fail_if (xcorr_number_rows_read ("a.gz", "a|b|c", &error));
  test_assert_mentions (error->message, "other bytes follow its gzip data");
}
GST_END_TEST

static const gchar *const encodings[] = { "UTF-8", "UTF-16LE", "UTF-16BE" };

/* Long enough that reads end within characters and line endings. */
GST_START_TEST (encodings_and_gzip_give_the_same_lines)
{
  const guint n_lines = 100000;
  g_autoptr (GString) text = g_string_new ("\xef\xbb\xbf");
  gsize size;
  gchar *line;

  for (guint i = 0; i < n_lines; i++)
    g_string_append_printf (text, "%u 🔭\r\n", i);

  g_autofree gchar *bytes =
      g_convert (text->str, -1, encodings[__i__], "UTF-8", NULL, &size, NULL);
  gzFile packed = gzopen ("a.txt", "wb1");
  gzwrite (packed, bytes, (guint) size);
  gzclose (packed);

  g_autoptr (XcorrTextFile) file = xcorr_text_file_open ("a.txt", NULL);
  guint n_right = 0;
  while (xcorr_text_file_read_line (file, &line, NULL) && line != NULL) {
    g_string_printf (text, "%u 🔭", n_right);
    n_right += g_str_equal (line, text->str);
  }
  assert_equals_int (n_right, n_lines);
  assert_equals_uint64 (xcorr_text_file_line_number (file), n_lines);

  g_autoptr (GBytes) whole = test_read_file ("a.txt");
  g_autoptr (GError) error = NULL;
  test_write_file ("cut.txt", g_bytes_get_data (whole, NULL), 200);
  fail_if (xcorr_number_rows_read ("cut.txt", "a|b|c", &error));
  test_assert_mentions (error->message, "damaged or cut short");
}
GST_END_TEST

static const struct {
  const gchar *text;
  const gchar *cause;
} faults[] = {
  { "", "a.txt is empty" },
  { "# 1 2\nz n\n", "no rows of numbers" },
  { "1 2 3\n\n4 5\n", "line 3: column 3 is missing" },
  { "1,2\n3,4,5\n", "line 2: column 3 is one too many" },
  { "1 2\n3 4 5\n6 7 8\n", "line 1: column 3 is missing" },
  { "a b c\n1 x 3\n4 5 6\n7 8 9\n", "line 2: column 2 holds \"x\"" },
  { "1 x\n4 5 6\n7 8 9\n", "line 1: column 3 is missing" },
  { "a,b\nNA,NA\n1,2\n", "line 2: column 1 holds \"NA\"" },
  { "1,2\n#N/A,2\n", "line 2: column 1 holds \"#N/A\"" },
  { "a\tb\tc\n1\t2\t3\n4\t\t6\n", "line 3: column 2 holds an empty cell" },
  { "1 2\n3 nan\n", "column 2 holds \"nan\", but needs a finite number" },
  { "1 2\n3 1e999\n", "\"1e999\"" },
  { "1 2\n3 0x10\n", "\"0x10\"" },
  { "1,5;2,5\n1.234;3\n", "\"1.234\" (use one decimal mark" },
  { "1.234;2.500\n12;999\n", "1.500 may mean 1500" },
  { "a b c\n150.5-12.25 0.5\n1 2 3\n4 5 6\n", "line 2: column 3 is missing" },
  { "a b c\nx y 7\n1 2 3\n4 5 6\n", "line 2: column 1 holds \"x\"" },
  { "1\u00a02\u00a03\n1 2 3\n4 5 6\n", "line 1: column 2 is missing" },
  { "0.5\u00a0\n1\n2\n", "(with a no-break space" },
  { "0.5Mpc\n1\n2\n", "line 1: column 1 holds \"0.5Mpc\"" },
  { "[0.5\n1\n2\n", "line 1: column 1 holds \"[0.5\"" },
  { "O.5\n1\n2\n", "line 1: column 1 holds \"O.5\"" },
  { "3\n1 2\n3 4\n", "has 2 rows, but line 1 says 3" },
  { "ant a\n1 2.5\n0 3.5\n", "column 1 of a.txt labels the rows" },
  { "0,1,2\n10,20,30\n", "line 1 of a.txt counts from 0" },
  { "<?xml version=\"1.0\"?>\n<VOTABLE>\n", "such as a VOTable" },
  { "\"1,234\",5\n\"2,345\",6\n", "\"1,234\"" },
};

GST_START_TEST (a_fault_is_named_with_its_place)
{
  g_autoptr (GError) error = NULL;

  test_write_file ("a.txt", faults[__i__].text, -1);
  fail_if (xcorr_number_rows_read ("a.txt", "a|b|c", &error));
  test_assert_mentions (error->message, faults[__i__].cause);
}
GST_END_TEST

GST_START_TEST (numbers_are_rounded_as_strtod_does)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  guint n_wrong = 0;

  for (guint i = 0; i < 50000; i++) {
    g_autofree gchar *text = g_strdup_printf ("%d.%u%ue%d",
        g_rand_int_range (random, -99, 99), g_rand_int (random),
        g_rand_int (random) >> i % 32, g_rand_int_range (random, -330, 320));
    gdouble value = NAN;

    n_wrong += !xcorr_decimal_parse (text, text + strlen (text), '.', &value) ||
        value != g_ascii_strtod (text, NULL);
  }
  assert_equals_int (n_wrong, 0);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, every_form_gives_the_same_numbers, forms);
  TEST_ADD_FOR_EACH (cases, encodings_and_gzip_give_the_same_lines, encodings);
  tcase_add_test (cases, gzip_members_are_joined_and_nothing_else_may_follow);
  TEST_ADD_FOR_EACH (cases, a_fault_is_named_with_its_place, faults);
  tcase_add_test (cases, numbers_are_rounded_as_strtod_does);
}

TEST_MAIN (add_cases)
