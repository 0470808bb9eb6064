/* Made-up calibration solutions. */
#pragma once

#include "elements/formats/sky/solutions.h"

/* Tiles T0..., sources S0..., and bands at 100, 110... MHz. */
XcorrSolutionsLayout test_solutions_layout (gsize n_tiles, gsize n_sources,
    gsize n_peeled, gsize n_jones_sources, gsize n_bands, gsize n_gain_bands);
/* Cadence c lasts 8 s from Unix time 1e9 + 8 c. Its rank r is the source
 * s = (r + c) mod n_sources, with the amplitude 1 + s + c / 100 and the offset
 * (s + c, -2 s) microradians; S1 is singular in cadence 1. Element k of Jones
 * matrix i is i + c + I k, a gain is the conjugate, and state i is i mod 7. */
void test_solutions_fill (XcorrSolutions *solutions,
    const XcorrSolutionsLayout *layout, gsize cadence);
/* Clears @layout. */
void test_write_solutions (
    const gchar *path, XcorrSolutionsLayout layout, gsize n_cadences);
