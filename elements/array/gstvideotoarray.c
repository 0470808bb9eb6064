/* videotoarray: makes an array of each video frame.
 *
 * Input: video/x-raw of any format, in system memory.
 * Output: u8, or u16 for deeper video, as [rows][columns]; with gray=false,
 * colour video gives [rows][columns][colour].
 *
 *   gst-launch-1.0 filesrc location=photo.png ! pngdec ! videotoarray \
 *       ! arraysink location=photo.npy
 */
#include <gst/video/video.h>
#include <string.h>

#include "gst/xcorr/bridge.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/properties.h"
#include "kernels/runtime/context.h"
#include "kernels/runtime/format.h"

/* An unpacked pixel is alpha, then R, G, B or Y, Cb, Cr. */
#define UNPACKED 4
/* Some formats unpack whole groups of pixels, past the end of a row. */
#define SPARE_PIXELS 64
/* The shares of red and blue in luma, from ITU-R BT.601. */
#define LUMA_RED 0.299
#define LUMA_BLUE 0.114

static GstStaticPadTemplate sink_template =
    GST_STATIC_PAD_TEMPLATE ("sink", GST_PAD_SINK, GST_PAD_ALWAYS,
        GST_STATIC_CAPS (GST_VIDEO_CAPS_MAKE (GST_VIDEO_FORMATS_ALL)));

/* Brings Y, Cb and Cr to the full range, and to RGB. */
typedef struct {
  gdouble offsets[3];
  gdouble gains[3];
  gdouble red_share;
  gdouble blue_share;
} YuvCoding;

struct _GstVideoToArray {
  GstXcorrBridge parent;

  gboolean gray;

  GstVideoInfo video;
  gboolean is_deep;
  guint n_channels;
  YuvCoding yuv;
  XcScratch row;
};

GST_XCORR_DEFINE_ELEMENT (videotoarray, GstVideoToArray, gst_video_to_array,
    VIDEO_TO_ARRAY, GstXcorrBridge, GST_XCORR_TYPE_BRIDGE)

static gdouble
white_of (const GstVideoToArray *self)
{
  return self->is_deep ? G_MAXUINT16 : G_MAXUINT8;
}

static void
read_coding (GstVideoToArray *self, const GstVideoFormatInfo *unpacked)
{
  const GstVideoColorimetry *colorimetry = &self->video.colorimetry;
  gint offsets[GST_VIDEO_MAX_COMPONENTS];
  gint scales[GST_VIDEO_MAX_COMPONENTS];
  YuvCoding *yuv = &self->yuv;

  gst_video_color_range_offsets (colorimetry->range, unpacked, offsets, scales);
  for (guint i = 0; i < 3; i++) {
    yuv->offsets[i] = offsets[i];
    yuv->gains[i] = white_of (self) / scales[i];
  }
  if (!gst_video_color_matrix_get_Kr_Kb (
          colorimetry->matrix, &yuv->red_share, &yuv->blue_share)) {
    yuv->red_share = LUMA_RED;
    yuv->blue_share = LUMA_BLUE;
  }
}

static gboolean
describe (GstXcorrBridge *bridge, const GstCaps *caps, GstXcorrStream *output,
    GError **error)
{
  GstVideoToArray *self = GST_VIDEO_TO_ARRAY (bridge);
  const GstVideoInfo *video = &self->video;

  if (!gst_video_info_from_caps (&self->video, caps) ||
      video->finfo->unpack_func == NULL ||
      video->interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE) {
    g_autofree gchar *text = gst_caps_to_string (caps);

    return GST_XCORR_BAD_FORMAT (error,
        "the caps %s do not give the format, width and height of whole frames",
        text);
  }

  const GstVideoFormatInfo *unpacked =
      gst_video_format_get_info (video->finfo->unpack_format);
  self->is_deep = unpacked->bits > 8;
  self->n_channels = GST_VIDEO_INFO_HAS_ALPHA (video) ? 4 : 3;
  if (self->gray || GST_VIDEO_INFO_IS_GRAY (video))
    self->n_channels = 1;
  read_coding (self, unpacked);

  const guint64 sizes[] = { (guint64) video->height, (guint64) video->width,
    self->n_channels };
  return gst_xcorr_info_init (&output->info, NULL,
             self->is_deep ? XC_FORMAT_U16 : XC_FORMAT_U8, NULL,
             self->n_channels > 1 ? 3 : 2, sizes, error) &&
      xc_scratch_reserve (gst_xcorr_bridge_get_context (bridge), &self->row,
          (sizes[1] + SPARE_PIXELS) * UNPACKED * sizeof (guint16));
}

static void
release (GstXcorrBridge *bridge)
{
  xc_scratch_free (
      gst_xcorr_bridge_get_context (bridge), &GST_VIDEO_TO_ARRAY (bridge)->row);
}

/* Turns Y, Cb, Cr into full-range luma, or into R, G, B. */
static void
decode_yuv (const YuvCoding *yuv, gboolean to_rgb, gdouble *pixel)
{
  const gdouble luma = (pixel[0] - yuv->offsets[0]) * yuv->gains[0];

  pixel[0] = luma;
  if (!to_rgb)
    return;

  const gdouble cb = (pixel[1] - yuv->offsets[1]) * yuv->gains[1];
  const gdouble cr = (pixel[2] - yuv->offsets[2]) * yuv->gains[2];
  pixel[0] = luma + 2 * (1 - yuv->red_share) * cr;
  pixel[2] = luma + 2 * (1 - yuv->blue_share) * cb;
  pixel[1] = (luma - yuv->red_share * pixel[0] - yuv->blue_share * pixel[2]) /
      (1 - yuv->red_share - yuv->blue_share);
}

static void
convert_row (const GstVideoToArray *self, gpointer to)
{
  const gboolean is_yuv = GST_VIDEO_INFO_IS_YUV (&self->video);
  const gboolean mixes_rgb =
      GST_VIDEO_INFO_IS_RGB (&self->video) && self->n_channels == 1;
  const gdouble white = white_of (self);

  for (gsize i = 0; i < (gsize) self->video.width; i++) {
    gdouble pixel[UNPACKED];

    for (guint k = 0; k < UNPACKED; k++) {
      const gsize at = UNPACKED * i + (k + 1) % UNPACKED;

      pixel[k] = self->is_deep ? ((const guint16 *) self->row.data)[at]
                               : ((const guint8 *) self->row.data)[at];
    }
    if (is_yuv)
      decode_yuv (&self->yuv, self->n_channels > 1, pixel);
    if (mixes_rgb)
      pixel[0] = LUMA_RED * pixel[0] + (1 - LUMA_RED - LUMA_BLUE) * pixel[1] +
          LUMA_BLUE * pixel[2];

    for (guint k = 0; k < MIN (self->n_channels, UNPACKED); k++) {
      const gdouble rounded = CLAMP (pixel[k], 0, white) + 0.5;

      if (self->is_deep)
        ((guint16 *) to)[i * self->n_channels + k] = (guint16) rounded;
      else
        ((guint8 *) to)[i * self->n_channels + k] = (guint8) rounded;
    }
  }
}

static void
read_row (const GstVideoToArray *self, GstVideoFrame *frame, gint row,
    gpointer to, gsize size)
{
  const GstVideoFormatInfo *format = self->video.finfo;

  if (format->format == GST_VIDEO_FORMAT_GRAY8 ||
      format->format == GST_VIDEO_FORMAT_GRAY16_LE) {
    memcpy (to,
        (const guint8 *) frame->data[0] + (gssize) row * frame->info.stride[0],
        size);
    return;
  }
  format->unpack_func (format,
      GST_VIDEO_FRAME_IS_INTERLACED (frame) ? GST_VIDEO_PACK_FLAG_INTERLACED
                                            : GST_VIDEO_PACK_FLAG_NONE,
      self->row.data, frame->data, frame->info.stride, 0, row,
      self->video.width);
  convert_row (self, to);
}

/* gst_video_frame_map() trusts a meta, and asserts that it fits the caps. */
static gboolean
fits_meta (const GstVideoInfo *video, const GstVideoMeta *meta, gsize size)
{
  if (meta->format != GST_VIDEO_INFO_FORMAT (video) ||
      meta->width < (guint) video->width ||
      meta->height < (guint) video->height)
    return FALSE;
  if (GST_VIDEO_FORMAT_INFO_IS_TILED (video->finfo))
    return TRUE;

  for (gint i = 0; i < (gint) GST_VIDEO_INFO_N_COMPONENTS (video); i++) {
    const guint plane = GST_VIDEO_INFO_COMP_PLANE (video, i);
    const gint64 first_row = (gint64) meta->offset[plane];
    const gint64 last_row = first_row +
        (gint64) meta->stride[plane] *
            (GST_VIDEO_INFO_COMP_HEIGHT (video, i) - 1);
    const gint64 row_bytes = (gint64) GST_VIDEO_INFO_COMP_WIDTH (video, i) *
        GST_VIDEO_INFO_COMP_PSTRIDE (video, i);

    if (MIN (first_row, last_row) < 0 ||
        MAX (first_row, last_row) + row_bytes > (gint64) size)
      return FALSE;
  }
  return TRUE;
}

static gboolean
fill (GstXcorrBridge *bridge, GstBuffer *buffer, GstXcorrSlab *output,
    GError **error)
{
  GstVideoToArray *self = GST_VIDEO_TO_ARRAY (bridge);
  const GstVideoInfo *video = &self->video;
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  const gsize size = gst_buffer_get_size (buffer);
  const gsize row_bytes = output->layout.sizes[0] / (gsize) video->height;
  GstVideoFrame frame;

  if (!(meta != NULL ? fits_meta (video, meta, size) : size >= video->size) ||
      !gst_video_frame_map (&frame, video, buffer, GST_MAP_READ))
    return GST_XCORR_BAD_FORMAT (error,
        "a buffer of %zu bytes%s does not hold a frame of %s, %d wide and %d "
        "high, which has %zu",
        size, meta != NULL ? ", laid out as its video meta says," : "",
        GST_VIDEO_INFO_NAME (video), video->width, video->height, video->size);
  for (gint row = 0; row < video->height; row++)
    read_row (self, &frame, row,
        (guint8 *) output->planes[0] + (gsize) row * row_bytes, row_bytes);
  gst_video_frame_unmap (&frame);
  return TRUE;
}

static void
propose_allocation (GstXcorrBridge *bridge, GstQuery *query)
{
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
}

static void
gst_video_to_array_class_init (GstVideoToArrayClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstXcorrBridgeClass *bridge_class = GST_XCORR_BRIDGE_CLASS (klass);

  bridge_class->describe = describe;
  bridge_class->fill = fill;
  bridge_class->propose_allocation = propose_allocation;
  bridge_class->release = release;
  gst_element_class_add_static_pad_template (element_class, &sink_template);
  gst_xcorr_add_pad_template (
      element_class, "src", GST_PAD_SRC, GST_PAD_ALWAYS);
  gst_element_class_set_static_metadata (element_class, "Video to array",
      "Converter/Video/Array", "Makes an array of each video frame",
      "The gst-xcorr authors");

  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstVideoToArray, gray), boolean,
      "gray", "Gray",
      "Gives the luma of colour video; false gives a last axis of R, G, B and "
      "any alpha",
      TRUE);
}

static void
gst_video_to_array_init (GstVideoToArray *self)
{
}
