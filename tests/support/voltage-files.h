/* Writes voltage files whose every sample follows from its indices, and says
 * what a reader must make of them. Shares no code with the plugin. */
#pragma once

#include "tests/support/launch.h"

typedef struct {
  guint n_antennas;
  guint n_channels;
  guint n_pols;
  guint sample_bits; /* both parts counted; 4 is GUPPI's 2-bit code */
  gboolean is_half;  /* the 32 bits are two float16 */
} TestVoltages;

typedef struct {
  guint first_channel;
  guint n_channels;
  guint64 first_time;
  guint64 n_times;
} TestSelection;

/* Appends @n_times times, stored in @order: all of A, F, T and P, slowest
 * first. The first @n_spoilt times get wrong values. */
void test_voltages_store (GByteArray *file, const TestVoltages *voltages,
    const gchar *order, guint64 first_time, guint n_times, guint n_spoilt);
/* Returns: (transfer full): [ant][chan][time][pol] in the stream's format. */
GBytes *test_voltages_expect (
    const TestVoltages *voltages, TestSelection selection);
/* Picks a part of @n_times times. Returns: (transfer full): the properties of
 * a source that select it, with a slab size. */
gchar *test_voltages_select (GRand *random, const TestVoltages *voltages,
    guint n_times, TestSelection *selection);
void test_assert_selection (
    const TestRun *run, const TestVoltages *voltages, TestSelection selection);
/* All channels of the first @n_times times. */
void test_assert_voltages (
    const TestRun *run, const TestVoltages *voltages, guint64 n_times);
/* @expected is like "0-8 lost:8-16". */
void test_assert_ranges (const TestRun *run, const gchar *expected);
void test_assert_number (const TestRun *run, const gchar *field, gdouble value);
void test_assert_integer (const TestRun *run, const gchar *field, gint64 value);
/* Damages a few characters of the file at a time, and checks that @source
 * either refuses it with an error of its own or sends something. */
void test_survives_damage (const gchar *source, const gchar *path);
/* The answer to a duration query of @source, a launch line's first element. */
gint64 test_query_duration (const gchar *source, GstFormat format);

typedef struct {
  TestVoltages voltages;
  guint n_times; /* in a block */
  guint overlap;
  gboolean is_simple;
  gboolean pads_header;
  gboolean pads_data;
  /* Like "TBIN=0.5;SRC_NAME='a b'". These replace the cards that the writer
   * would make, and a key with no value removes its card. */
  const gchar *cards;
} TestGuppi;

/* PKTIDX is this times the block's number, and so is PIPERBLK. */
#define TEST_PKTIDX_STEP 10

/* Appends block number @index to a file. @cards come before guppi->cards. */
void test_guppi_append (
    const gchar *path, const TestGuppi *guppi, guint index, const gchar *cards);
/* Starts the file afresh, with blocks 0 to @n_blocks - 1. */
void test_guppi_write (
    const gchar *path, const TestGuppi *guppi, guint n_blocks);
void test_append_file (const gchar *path, gconstpointer data, gsize size);
void test_resize_file (const gchar *path, gint64 change);
