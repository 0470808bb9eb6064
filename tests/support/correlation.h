/* Feeds made-up voltages to correlator, and checks it against the naive one. */
#pragma once

#include "tests/support/launch.h"
#include "tests/support/naive-correlator.h"

typedef struct {
  NaiveVoltages shape; /* whose data and mask a test may change */
  guint8 *data;
  guint8 *valid;
  gchar *caps;
} TestVoltages;

/* Random over the whole range of an integer format, and all valid. */
TestVoltages *test_voltages_new (NaiveVoltages shape, guint32 seed);
void test_voltages_free (TestVoltages *voltages);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestVoltages, test_voltages_free)

/* Appends to the caps. */
void test_voltages_describe (TestVoltages *voltages, const gchar *fields);
GPtrArray *test_voltages_cut (const TestVoltages *voltages, gsize slab_size);
/* Runs `correlator SETTINGS`, which may fail. */
TestRun *test_correlate_buffers (
    const TestVoltages *voltages, GPtrArray *buffers, const gchar *settings);
/* The same for all of @voltages, which must succeed. */
TestRun *test_correlate (
    const TestVoltages *voltages, gsize slab_size, const gchar *settings);

/* Samples [start, end) of the voltages, in an integration of @span. */
typedef struct {
  gsize start;
  gsize end;
  gsize span;
} TestIntegration;

typedef struct {
  gboolean conjugate_first;
  gdouble tolerance; /* for float input, as a part of the sum of magnitudes */
} TestExpectation;

/* Checks every value, weight, flag and antenna that @run gave. */
void test_check_visibilities (const TestRun *run, const NaiveVoltages *voltages,
    const TestIntegration *integrations, gsize n_integrations,
    TestExpectation expectation);
