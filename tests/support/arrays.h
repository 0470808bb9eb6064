/* Seeded arrays for feeding a pipeline, and comparing what comes out. */
#pragma once

#include "tests/support/launch.h"

#define TEST_CAPS(fields) GST_XCORR_MEDIA_TYPE "," fields

typedef struct {
  const gchar *caps;
  GstXcorrInfo info;
  GBytes *planes[GST_XCORR_MAX_PLANES];
  GPtrArray *buffers;
} TestArray;

/* Random bytes for @length indices of every plane of @caps, which must outlast
 * the array. Each call gives other bytes, and each run the same. */
TestArray *test_array_new (
    const gchar *caps, guint64 length, guint64 slab_size);
void test_array_free (TestArray *array);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestArray, test_array_free)

void test_array_feed (
    const TestArray *array, GstElement *pipeline, const gchar *appsrc);

/* Fails unless the run succeeded and its plane @name is @expected. */
void test_assert_plane (
    const TestRun *run, const gchar *name, GBytes *expected);
/* Fails unless the run gave @array, and no other plane. */
void test_assert_array (const TestRun *run, const TestArray *array);
void test_assert_file (const gchar *path, GBytes *expected);
/* Fails unless the case's folder holds these @names; see test_list_files(). */
void test_assert_files (const gchar *names);
