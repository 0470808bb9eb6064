/* Points for the kernels that run on the host only. */
#pragma once

#include "kernels/paircount/paircount.h"
#include "tests/support/suite.h"

typedef struct {
  gdouble *columns[4]; /* x, y, z and the weight */
  XcPoints points;
} TestHostPoints;

/* Uniform from @lo to @hi on each axis, with weights from 0.5 to 2. */
TestHostPoints *test_host_points_new (
    GRand *random, gsize count, gdouble lo, gdouble hi);
void test_host_points_free (TestHostPoints *points);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestHostPoints, test_host_points_free)

/* Returns: (transfer full): a kernel's result, or NULL if it failed. */
typedef GBytes *(*TestHostKernel) (XcContext *context, const XcPoints *points);

/* Fails unless @kernel gives the same bytes on one thread and on three, and
 * stops when told to at its first, a middle and its last report of progress. */
void test_assert_host_kernel_behaves (TestHostKernel kernel, gsize n_points);
