/* A HEALPix map from fine samples of an image, each taken back to the sky and
 * numbered by the formulas of Gorski and others (2005). */
#pragma once

#include <glib.h>

#define N_CHANNELS 3
#define N_PRODUCTS 5
#define N_PLANES (N_CHANNELS * N_PRODUCTS)
#define N_SOURCES 3
#define MAX_SIZE 32

/* Angles are in degrees. */
typedef struct {
  gint64 nside;
  gint size;
  gdouble pixel;
  gdouble ra;
  gdouble dec;
  gdouble slant[2];
  gboolean is_nested;
  gboolean has_ionosphere;
} NaiveField;

typedef struct {
  gfloat data[N_PLANES * MAX_SIZE * MAX_SIZE];
  gdouble weight[N_PLANES];
  gdouble slant[2];
  gdouble span[2];
  gfloat sensitivity[N_CHANNELS * MAX_SIZE * MAX_SIZE];
  gdouble ionosphere[N_SOURCES][4];
} NaiveSnapshot;

/* Of one map pixel, in units of its solid angle. */
typedef struct {
  gdouble flux;
  gdouble cover;
  gdouble weight;
} NaiveMapSums;

/* Adds @east, @north and @out times those directions at @ra and @dec. */
void naive_add_local (gdouble vector[3], gdouble ra, gdouble dec, gdouble east,
    gdouble north, gdouble out);
/* The apparent direction at @x, @y, and the solid angle of a pixel there, which
 * is 0 off the sky. */
gdouble naive_unwarp (
    const NaiveField *field, gdouble x, gdouble y, gdouble direction[3]);
/* The map pixel that holds a direction. Only the field's grid is used. */
gint64 naive_map_pixel_at (const NaiveField *field, const gdouble v[3]);
gdouble naive_map_pixel_area (const NaiveField *field);
/* Returns: (transfer full): the sums of the map pixels with these rising
 * @numbers. */
NaiveMapSums *naive_regrid (const NaiveField *field, const NaiveSnapshot *image,
    gint plane, const gint64 *numbers, gsize n_pixels);
