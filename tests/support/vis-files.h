/* Writes small UVH5 and UVFITS files with the libraries alone. */
#pragma once

#include <glib.h>
#include <hdf5.h>

#define TEST_VIS_ANTENNAS 4
#define TEST_VIS_CHANNELS 6
#define TEST_VIS_PRODUCTS 2
#define TEST_VIS_TIMES 5
/* 2023-02-25T00:00:00, and a step that Julian dates hold exactly. */
#define TEST_VIS_JULIAN_DATE 2460000.5
#define TEST_VIS_UNIX_S 1677283200
#define TEST_VIS_STEP_S 21.09375

/* The antennas are named A to D. */
extern const gint test_vis_numbers[TEST_VIS_ANTENNAS];
extern const gdouble test_vis_frequencies[TEST_VIS_CHANNELS];

typedef struct {
  gint time;
  gint antennas[2]; /* indices */
} TestVisRow;

typedef struct {
  gsize n_rows;
  TestVisRow rows[TEST_VIS_TIMES * TEST_VIS_ANTENNAS * TEST_VIS_ANTENNAS];
} TestVisRows;

/* A whole number that no other value has. The real part is this, the imaginary
 * part its negative and the weight 1 more; it is flagged if 7 divides it. uvw
 * is that of channel 0 and product 0, times 1, 2 and 3, in metres, and a row
 * lasts time + 1 seconds. */
gint test_vis_value (TestVisRow row, gsize channel, gsize product);

/* The products are XX and YY, and the phase centre is (0.5, -0.25) radians. */
void test_write_uvh5 (const gchar *path, const TestVisRows *rows,
    gboolean is_old, hid_t part_type);
/* Replaces a dataset, whose shape is such as "4x3", or "" for a scalar. @values
 * of NULL removes it. */
void test_uvh5_set (const gchar *path, const gchar *name, const gchar *shape,
    const gdouble *values);
void test_uvh5_set_text (
    const gchar *path, const gchar *name, const gchar *text);

/* The same with RR and LL, in two IFs. A file @like_aips has BASELINE codes, a
 * split DATE, scaled uvw, absolute positions and FREQ before STOKES. */
void test_write_uvfits (
    const gchar *path, const TestVisRows *rows, gboolean like_aips);
/* Sets cards, given as "KEY = VALUE;KEY = VALUE", in HDU number @hdu from 1. */
void test_fits_set (const gchar *path, gint hdu, const gchar *card);
