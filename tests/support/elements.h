/* Elements that exist only to test the base classes.
 *
 * `testcopy` is a filter that copies its first plane:
 *   whole=true       asks for whole arrays
 *   output=CAPS      gives zeros of these caps instead
 *   later-output=CAPS   with `output`: these, from the second array on
 *   shift=N          sends each slab N indices later
 *   latency-ms=N     what it adds to the latency query
 *   endless=true     its first kernel call ends only when it is cancelled
 *   spin-ms=N        on CUDA, keeps its stream busy before it reads
 *   trap-at=N        on CUDA, faults in slab number N
 *
 * `testimages` makes sky images of f32 [chan][pol][y][x], seen by the MWA as
 * the TEST_IMAGES_ constants say. Image k starts at k steps, lasts 8 s, and
 * gives its product p the weight (k + 1) (p + 1). products=NAMES   what `pol`
 * holds slant=A          the slant is (A + k slant-step, -A / 2) tiles=true
 * names the MWA's beam, with delays of 2 steps a column, and dipole 5 dead in Y
 * of one of two tiles
 *
 * `testjoin` has the pads `sink`, `second` (required) and `reference`
 * (optional). The last is read whole first and the others in step, unless
 * `whole-first` has another bit mask. Its output has the shape of the first
 * input in step, and a plane named after each pad with what that pad gave.
 *
 * `testsink` writes its first plane as it comes. With series=true, slab number
 * N goes to the file LOCATION.N. */
#pragma once

#include <gst/gst.h>

/* Angles are in degrees. Precession is nothing at this epoch, in 2000. */
#define TEST_IMAGES_EPOCH_S 946728000
#define TEST_IMAGES_STEP_S 600
#define TEST_IMAGES_LATITUDE (-26.7)
#define TEST_IMAGES_LONGITUDE 116.67
#define TEST_IMAGES_RA 50.0
#define TEST_IMAGES_DEC (-20.0)
#define TEST_IMAGES_PIXEL 4.0
#define TEST_IMAGES_HZ 150e6
#define TEST_IMAGES_WIDTH_HZ 1e6

/* How often the base class has called a testcopy's methods. */
typedef struct {
  gint configure;
  gint process;
  gint drain;
  gint release;
  gint cancelled;
} TestCalls;

void test_register_elements (void);

/* @name is a testcopy in @pipeline, which is stopped or at rest. */
TestCalls test_copy_calls (GstElement *pipeline, const gchar *name);
/* Returns once its endless call has begun. */
void test_copy_wait_until_busy (GstElement *pipeline, const gchar *name);

GType test_copy_get_type (void);
GType test_images_get_type (void);
GType test_join_get_type (void);
GType test_sink_get_type (void);
