/* What randomcatalogsrc gives, and whether it follows a density. */
#pragma once

#include "tests/support/launch.h"
#include "tests/support/suite.h"

typedef struct {
  gsize n_rows;
  const gdouble *columns[3];
  GBytes *planes[3];
} TestRandoms;

/* Fails unless @settings give just the @planes, such as "ra dec". */
TestRandoms *test_randoms_new (const gchar *planes, const gchar *settings);
void test_randoms_free (TestRandoms *randoms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestRandoms, test_randoms_free)

/* A chi-square test at about 4 sigma, against @weights of any scale. A cell
 * that weighs 0 must be empty. */
void test_assert_drawn_from (
    const gdouble *counts, const gdouble *weights, gsize n_cells);
