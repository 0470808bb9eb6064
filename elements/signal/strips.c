#include "elements/signal/strips.h"

#include <string.h>

static gint
cut_axis_of (const GstXcorrInfo *info)
{
  return MAX (
      (gint) info->slab_axis - (gint) info->planes[0].rank + XC_N_AXES, -1);
}

XcPatch
xcorr_patch_of (const GstXcorrInfo *info, XcRange range, gint64 capacity)
{
  const gint rank = (gint) info->planes[0].rank;
  XcPatch patch = {
    .n_images = 1, .ranges = { { 0, 1 }, { 0, 1 } }, .image_pitch = 1
  };

  for (gint k = rank - 1; k >= 0; k--) {
    const gboolean is_cut = k == (gint) info->slab_axis;
    const gsize size = is_cut ? (gsize) capacity : info->axes[k].size;
    const gint axis = k - rank + XC_N_AXES;

    if (axis < 0) {
      patch.n_images *= size;
      continue;
    }
    patch.ranges[axis] = is_cut ? range : (XcRange){ 0, (gint64) size };
    patch.image_pitch *= size;
    if (axis == XC_COLUMNS)
      patch.row_pitch = size;
  }
  return patch;
}

static gint64
border_of (const XcorrStrips *strips)
{
  return strips->reach.end - strips->reach.start - 1;
}

void
xcorr_strips_init (
    XcorrStrips *strips, const GstXcorrInfo *info, const XcCorrmapSetup *setup)
{
  const gint64 length = (gint64) gst_xcorr_info_length (info);
  const gint axis = cut_axis_of (info);

  *strips = (XcorrStrips){ .info = info,
    .setup = setup,
    .axis = axis,
    .stride = axis < 0 ? 1 : setup->stride[axis],
    .reach = axis < 0 ? (XcRange){ 0, 1 } : xc_corrmap_reach (setup, axis) };
  strips->capacity =
      MIN (2 * border_of (strips), length > 0 ? length : G_MAXINT64);
}

void
xcorr_strips_clear (XcorrStrips *strips, XcContext *context)
{
  for (gint input = 0; input < XC_CORRMAP_N_INPUTS; input++) {
    xc_scratch_free (context, &strips->seams[0][input]);
    xc_scratch_free (context, &strips->seams[1][input]);
  }
  memset (strips, 0, sizeof *strips);
}

static XcCorrmapInput
seam_of (const XcorrStrips *strips)
{
  XcCorrmapInput seam = { .patch = xcorr_patch_of (
                              strips->info, strips->held, strips->capacity) };

  for (gint input = 0; input < XC_CORRMAP_N_INPUTS; input++)
    seam.data[input] = strips->seams[strips->turn][input].data;
  return seam;
}

static gsize
outer_pitch (const XcorrStrips *strips, const XcPatch *patch)
{
  return strips->axis == XC_ROWS ? patch->image_pitch : patch->row_pitch;
}

/* Adds @from, up to @end, to what the current seam holds. */
static gboolean
extend_seam (XcorrStrips *strips, XcContext *context,
    const XcCorrmapInput *from, gint64 end)
{
  XcRange *held = &strips->held;
  gsize n_outer;
  gsize inner_bytes;

  if (end <= held->end)
    return TRUE;

  gst_xcorr_info_split_plane (strips->info, 0, &n_outer, &inner_bytes);
  const gsize inner =
      inner_bytes / xc_format_size (strips->info->planes[0].format);
  const gsize skipped =
      (gsize) (held->end - from->patch.ranges[strips->axis].start);
  for (gint input = 0; input < XC_CORRMAP_N_INPUTS; input++) {
    const gsize number_bytes = xc_format_size (strips->setup->formats[input]);
    const gsize step = inner * number_bytes;
    XcScratch *seam = &strips->seams[strips->turn][input];

    if (from->data[input] == NULL)
      continue;
    if (!xc_scratch_reserve (
            context, seam, n_outer * (gsize) strips->capacity * step) ||
        !xc_copy_rows (context,
            &(XcRows){ .to = (guint8 *) seam->data +
                    (gsize) (held->end - held->start) * step,
                .to_pitch = (gsize) strips->capacity * step,
                .from = (const guint8 *) from->data[input] + skipped * step,
                .from_pitch = outer_pitch (strips, &from->patch) * number_bytes,
                .row_bytes = (gsize) (end - held->end) * step,
                .n_rows = n_outer }))
      return FALSE;
  }
  held->end = end;
  return TRUE;
}

/* Hands out the outputs that need no sample from @end on. */
static XcorrStrip
strip_of (
    XcorrStrips *strips, XcCorrmapInput input, gint64 end, gboolean is_the_edge)
{
  const gint64 first = strips->next_output;

  strips->next_output = MAX (first,
      xc_corrmap_outputs_before (
          strips->stride, is_the_edge ? end : end - strips->reach.end + 1));
  return (XcorrStrip){ input, { first, strips->next_output } };
}

gboolean
xcorr_strips_take (XcorrStrips *strips, XcContext *context,
    const GstXcorrSlab *const *slabs, XcorrStrip ready[2])
{
  const XcRange range = { (gint64) slabs[0]->start, (gint64) slabs[0]->end };
  const gint64 length = (gint64) gst_xcorr_info_length (strips->info);
  const gint64 border = border_of (strips);
  XcCorrmapInput slab = { .patch = xcorr_patch_of (
                              strips->info, range, range.end - range.start) };

  for (gint input = 0; input < XC_CORRMAP_N_INPUTS; input++)
    slab.data[input] = slabs[input] != NULL ? slabs[input]->planes[0] : NULL;

  const gboolean has_seam = strips->held.end > strips->held.start;
  if (!has_seam)
    strips->next_output =
        xc_corrmap_outputs_before (strips->stride, range.start);
  else if (!extend_seam (
               strips, context, &slab, MIN (range.start + border, range.end)))
    return FALSE;

  const XcCorrmapInput seam = seam_of (strips);
  ready[0] = strip_of (strips, seam, has_seam ? strips->held.end : 0,
      strips->held.end == length);
  ready[1] = strip_of (strips, slab, range.end, range.end == length);

  /* The next seam is built in the other buffers, as this one is yet to be read.
   */
  const XcCorrmapInput *last =
      has_seam && strips->held.end == range.end ? &seam : &slab;
  strips->turn = 1 - strips->turn;
  strips->held = (XcRange){ 0, 0 };
  if (border == 0 || range.end == length)
    return TRUE;
  strips->held.start = strips->held.end =
      MAX (range.end - border, last->patch.ranges[strips->axis].start);
  return extend_seam (strips, context, last, range.end);
}

XcorrStrip
xcorr_strips_end (XcorrStrips *strips)
{
  const XcorrStrip rest =
      strip_of (strips, seam_of (strips), strips->held.end, TRUE);

  strips->held = (XcRange){ 0, 0 };
  return rest;
}
