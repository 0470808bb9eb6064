/* The frame of a test program. Meson runs each once for each back end, with
 * XCORR_BACKEND set; without a GPU the CUDA run reports a skip. */
#pragma once

#include <gst/check/gstcheck.h>
#include <gst/check/gstharness.h>

#include "kernels/runtime/context.h"

/* @add_cases calls tcase_add_test() for each case. */
int test_main (int argc, char **argv, void (*add_cases) (TCase *cases));

#define TEST_MAIN(add_cases) \
  int main (int argc, char **argv) \
  { \
    return test_main (argc, argv, add_cases); \
  }

/* For cases that need a GPU: on the CPU back end the program reports a skip. */
int test_main_cuda (int argc, char **argv, void (*add_cases) (TCase *cases));

#define TEST_MAIN_CUDA(add_cases) \
  int main (int argc, char **argv) \
  { \
    return test_main_cuda (argc, argv, add_cases); \
  }

/* Runs @test once for each row of @table, whose index is __i__. */
#define TEST_ADD_FOR_EACH(cases, test, table) \
  for (gint row_ = 0; row_ < (gint) G_N_ELEMENTS (table); row_++) \
  TEST_ADD_FOR_ROW (cases, test, row_)
#define TEST_ADD_FOR_ROW(cases, test, row) \
  tcase_add_loop_test (cases, test, row, (row) + test_takes_row (row))

/* With XCORR_ROWS=K/N, only every Nth row from K on is taken. */
gboolean test_takes_row (gint row);

XcBackend test_backend (void);
/* Has @context open on that back end during each of @cases. */
void test_open_for_each_case (TCase *cases, XcContext *context);

/* Each case runs in an empty folder of its own, so it uses relative paths.
 * Returns: (transfer full): the sorted names there, joined by spaces. */
gchar *test_list_files (void);
void test_write_file (const gchar *path, gconstpointer data, gssize size);
GBytes *test_read_file (const gchar *path);
/* The contents of an output that a failed run must leave alone. */
#define TEST_OLD "an older result"
void test_assert_old (const gchar *path);
/* Returns: (transfer full): the path of @name in the checkout. */
gchar *test_source_path (const gchar *name);
/* Puts examples/array.toml into the case's folder. */
void test_copy_example_array (void);

/* Returns: (transfer full): @size seeded random bytes. */
GBytes *test_random_bytes (GRand *random, gsize size);
/* Fails at the first byte that differs, and says where. */
void test_assert_same_bytes (GBytes *actual, GBytes *expected);
void test_swap_log_function (
    GstLogFunction old, GstLogFunction next, gpointer data);

/* Fails unless @text holds @part. */
void test_assert_mentions (const gchar *text, const gchar *part);
