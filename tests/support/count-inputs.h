/* Catalogues made of a test's own numbers, and paircount run on them. */
#pragma once

#include "tests/support/launch.h"

typedef struct {
  GString *caps; /* a test may add fields */
  GPtrArray *buffers;
} TestCountInput;

/* @rows is [row][column]. @columns has the roles, separated by spaces; or it is
 * such as "f32x4", for a plain array of that width. */
TestCountInput *test_count_input_new (
    const gchar *columns, const gdouble *rows, gsize n_rows);
void test_count_input_free (TestCountInput *points);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestCountInput, test_count_input_free)

/* Runs `paircount SETTINGS ! fakesink name=out`, which may fail. @reference may
 * be NULL. */
TestRun *test_paircount (const TestCountInput *sink,
    const TestCountInput *reference, const gchar *settings);

/* Returns: (transfer full): the plane @name of a run that must have succeeded,
 * as doubles. It must have @count numbers. */
gdouble *test_run_numbers (const TestRun *run, const gchar *name, gsize count);
/* Fails unless each number of that plane is within @tolerance of @expected,
 * relative to the larger of that and 1. */
void test_assert_numbers (const TestRun *run, const gchar *name,
    const gdouble *expected, gsize count, gdouble tolerance);
