#include "tests/bench/rig.h"
#include "tests/bench/workloads.h"

#define N_ELEMENTS 10
#define N_VALUES 1024
#define ROUND_BUFFERS 1000

gdouble
bench_chain (const gchar *settings)
{
  g_autoptr (GString) elements = g_string_new (NULL);
  g_autoptr (GstCaps) caps = NULL;
  g_autoptr (GPtrArray) buffers =
      bench_make_buffers ("format=f32 shape=" G_STRINGIFY (N_VALUES), &caps);
  gfloat input[N_VALUES];
  gfloat output[N_VALUES];

  for (gint i = 1; i < N_ELEMENTS; i++)
    g_string_append (elements, "arrayconvert scale=2 ! ");
  g_string_append (elements, "arrayconvert scale=2 name=timed");

  BenchRig *rig = bench_rig_start (elements->str, caps);
  const gdouble time = bench_rig_time_host (rig, buffers, ROUND_BUFFERS);
  g_autoptr (GstBuffer) result = bench_rig_finish (rig);

  if (gst_buffer_extract (buffers->pdata[0], 0, input, sizeof input) !=
          sizeof input ||
      gst_buffer_extract (result, 0, output, sizeof output) != sizeof output)
    bench_die ("the chain's buffers cannot be read back");
  for (gsize i = 0; i < N_VALUES; i++)
    if (output[i] != input[i] * (1 << N_ELEMENTS))
      bench_die ("the chain turned %g into %g", input[i], output[i]);
  return time / N_ELEMENTS;
}
