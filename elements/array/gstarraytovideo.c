/* arraytovideo: shows real arrays as video, through a colour map.
 *
 * Input: real arrays [...][rows][columns], in host or device memory.
 * Output: video/x-raw, a frame for each index of the leading axes.
 *
 *   gst-launch-1.0 arraytestsrc shape=240x320 ! arraytovideo ! pngenc \
 *       ! filesink location=noise.png
 */
#include <gst/video/video.h>
#include <math.h>

#include "elements/array/marks.h"
#include "elements/array/plane-choice.h"
#include "elements/array/settings.h"
#include "gst/xcorr/bridge.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/properties.h"
#include "kernels/picture/picture.h"
#include "plugin/content/raster.h"
#include "plugin/memory/memory.h"
#include "plugin/ranks/accord.h"

#define DEFAULT_MAX_SIZE 4096
/* A frame's bytes must fit the int that video elements count them in. */
#define LARGEST_SIZE 16384
#define UNTIMED_FRAME_RATE 25

static GstStaticPadTemplate src_template =
    GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS,
        GST_STATIC_CAPS (GST_VIDEO_CAPS_MAKE (
            "{ RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, RGB, BGR }")));

GST_XCORR_DEFINE_ENUM (colormap_get_type, "GstArrayToVideoColormap",
    { XC_COLORMAP_GRAY, "Black to white", "gray" },
    { XC_COLORMAP_SEQUENTIAL, "Violet to yellow, evenly lighter",
        "sequential" },
    { XC_COLORMAP_DIVERGING, "Blue through white to red", "diverging" },
    { XC_COLORMAP_CYCLIC, "A circle of hues, for phase", "cyclic" })

GST_XCORR_DEFINE_ENUM (scale_get_type, "GstArrayToVideoScale",
    { FALSE, "Evenly", "linear" }, { TRUE, "Evenly in the logarithm", "log" })

struct _GstArrayToVideo {
  GstXcorrBridge parent;

  gchar *plane;
  gint colormap;
  gchar *range;
  gdouble clip_percent;
  gint log_scale;
  guint no_data_color;
  guint max_size;
  gdouble frame_rate;
  gdouble mark_radius;

  XcorrMarks marks;
  XcorrPlaneChoice choice;
  XcPicture picture;
  /* The leading axes, as [n_outer][slab axis][n_inner] if slabs divide them. */
  gsize n_outer;
  gsize n_inner;
  gsize n_frames; /* in an array; 0 if it is unbounded */
  gboolean divides_frames;
  /* Frames are complete, and in order, only when the array is. */
  gboolean waits_for_array;
  GstXcorrPool *pool;
  GstCaps *caps; /* NULL until the first frame */
  GstVideoInfo video;
};

GST_XCORR_DEFINE_ELEMENT (arraytovideo, GstArrayToVideo, gst_array_to_video,
    ARRAY_TO_VIDEO, GstXcorrBridge, GST_XCORR_TYPE_BRIDGE)

/* An empty end gives NaN. */
static gboolean
parse_end (const gchar *text, gdouble *value)
{
  gchar *rest = NULL;

  *value = NAN;
  if (text[0] == '\0')
    return TRUE;
  *value = g_ascii_strtod (text, &rest);
  return rest[0] == '\0' && isfinite (*value);
}

static gboolean
read_range (
    const GstArrayToVideo *self, XcPictureSettings *settings, GError **error)
{
  const gchar *range = self->range != NULL ? self->range : ":";
  g_auto (GStrv) ends = g_strsplit (range, ":", -1);

  if (g_strv_length (ends) != 2 || !parse_end (ends[0], &settings->low) ||
      !parse_end (ends[1], &settings->high) || settings->low >= settings->high)
    return GST_XCORR_BAD_SETTINGS (error,
        "color-range=%s must be LOW:HIGH with LOW under HIGH, such as 0:1; an "
        "end that is left out is automatic",
        range);
  if (self->log_scale && (settings->low <= 0 || settings->high <= 0))
    return GST_XCORR_BAD_SETTINGS (
        error, "color-range=%s must be above 0 with color-scale=log", range);
  if (self->colormap == XC_COLORMAP_CYCLIC && self->log_scale)
    return GST_XCORR_BAD_SETTINGS (
        error, "colormap=cyclic shows angles, which have no log scale");
  if (self->colormap == XC_COLORMAP_CYCLIC &&
      !isnan (settings->low) != !isnan (settings->high))
    return GST_XCORR_BAD_SETTINGS (error,
        "color-range=%s must give both ends of one turn with colormap=cyclic, "
        "such as 0:360",
        range);
  return TRUE;
}

static gboolean
check_plane (
    const GstArrayToVideo *self, const GstXcorrInfo *info, GError **error)
{
  const XcorrPlaneChoice *choice = &self->choice;
  g_autofree gchar *shape = gst_xcorr_info_describe (info, choice->index);

  if (xc_format_is_complex (info->planes[choice->index].format))
    return GST_XCORR_BAD_FORMAT (error,
        "the input is %s, and a picture needs real numbers; put arrayconvert "
        "part=abs (or arg, real, imag, power) before this element",
        shape);
  if (choice->rank < 2)
    return GST_XCORR_BAD_FORMAT (error,
        "the input is %s, and a picture needs two axes, [rows][columns]",
        shape);
  if (self->waits_for_array && gst_xcorr_info_length (info) == 0)
    return GST_XCORR_BAD_FORMAT (error,
        "the input is %s, so no frame would ever be complete; an unbounded "
        "axis must be the first, with rows and columns after it",
        shape);
  return TRUE;
}

static void
count_frames (GstArrayToVideo *self)
{
  const XcorrPlaneChoice *choice = &self->choice;
  const gint n_leading = (gint) choice->rank - 2;

  self->n_outer = self->n_inner = self->n_frames = 1;
  for (gint i = 0; i < n_leading; i++) {
    self->n_frames *= choice->sizes[i];
    if (i != choice->slab_position)
      *(i < choice->slab_position ? &self->n_outer : &self->n_inner) *=
          choice->sizes[i];
  }
  self->divides_frames = choice->slab_position >= n_leading;
  self->waits_for_array = self->divides_frames || self->n_outer > 1;
}

static gboolean
configure (GstXcorrBridge *bridge, const GstXcorrStream *input, GError **error)
{
  GstArrayToVideo *self = GST_ARRAY_TO_VIDEO (bridge);
  const XcorrPlaneChoice *choice = &self->choice;

  if (!gst_xcorr_stream_check_undivided (input, "sink", 2, error) ||
      !xcorr_plane_choice_init (
          &self->choice, &input->info, self->plane, error))
    return FALSE;
  count_frames (self);
  if (!check_plane (self, &input->info, error) ||
      !xcorr_marks_init (&self->marks, &input->info, self->mark_radius, error))
    return FALSE;

  XcPictureSettings settings = {
    .format = input->info.planes[choice->index].format,
    .rows = choice->sizes[choice->rank - 2],
    .columns = choice->sizes[choice->rank - 1],
    .max_size = self->max_size,
    .n_canvases = self->waits_for_array ? self->n_frames : 1,
    .by_columns = choice->slab_position == (gint) choice->rank - 1,
    .map = (XcColormap) self->colormap,
    .clip_fraction = self->clip_percent / 100,
    .logarithmic = self->log_scale,
    .no_data_color = self->no_data_color,
  };
  if (!gst_xcorr_stream_get_no_data (input, &settings.no_data))
    settings.no_data = NAN;
  self->pool = gst_xcorr_pool_new (GST_XCORR_MEMORY_HOST, 0);
  return read_range (self, &settings, error) &&
      xc_picture_plan (gst_xcorr_bridge_get_context (GST_XCORR_BRIDGE (self)),
          &self->picture, &settings);
}

static void
release (GstXcorrBridge *bridge)
{
  GstArrayToVideo *self = GST_ARRAY_TO_VIDEO (bridge);

  xc_picture_free (
      gst_xcorr_bridge_get_context (GST_XCORR_BRIDGE (self)), &self->picture);
  g_clear_pointer (&self->pool, gst_object_unref);
  gst_clear_caps (&self->caps);
}

/* 0 where each frame can keep the time of its array. */
static gdouble
choose_frame_rate (const GstArrayToVideo *self, const GstXcorrSlab *slab)
{
  const gboolean is_timed = self->n_frames == 1 &&
      GST_BUFFER_PTS_IS_VALID (slab->buffer) &&
      GST_BUFFER_DURATION_IS_VALID (slab->buffer) &&
      !GST_CLOCK_TIME_IS_VALID (gst_xcorr_info_time_at (slab->info, 0));

  return self->frame_rate > 0 || is_timed ? self->frame_rate
                                          : UNTIMED_FRAME_RATE;
}

static gboolean
negotiate (GstArrayToVideo *self, const GstXcorrSlab *slab, GError **error)
{
  g_autoptr (GstPad) pad =
      gst_element_get_static_pad (GST_ELEMENT (self), "src");
  g_autoptr (GstCaps) offered =
      gst_caps_make_writable (gst_pad_get_pad_template_caps (pad));
  g_autoptr (GstCaps) wanted = gst_pad_peer_query_caps (pad, NULL);
  gint numerator;
  gint denominator;

  gst_util_double_to_fraction (
      choose_frame_rate (self, slab), &numerator, &denominator);
  gst_caps_set_simple (offered, "width", G_TYPE_INT, (gint) self->picture.width,
      "height", G_TYPE_INT, (gint) self->picture.height, "framerate",
      GST_TYPE_FRACTION, numerator, denominator, NULL);

  g_autoptr (GstCaps) agreed =
      gst_caps_intersect_full (offered, wanted, GST_CAPS_INTERSECT_FIRST);
  if (!gst_caps_is_empty (agreed)) {
    GstCaps *fixed = gst_caps_truncate (g_steal_pointer (&agreed));

    fixed = gst_caps_make_writable (fixed);
    GstStructure *fields = gst_caps_get_structure (fixed, 0);
    if (gst_structure_has_field (fields, "pixel-aspect-ratio"))
      gst_structure_fixate_field_nearest_fraction (
          fields, "pixel-aspect-ratio", 1, 1);
    self->caps = gst_caps_fixate (fixed);
    if (gst_video_info_from_caps (&self->video, self->caps))
      return TRUE;
  }

  g_autofree gchar *wanted_text = gst_caps_to_string (wanted);
  return GST_XCORR_BAD_FORMAT (error,
      "the frames are RGB, %zu wide and %zu high at %d/%d a second, but "
      "downstream takes only %s; set frame-rate, or add videoconvert ! "
      "videoscale",
      self->picture.width, self->picture.height, numerator, denominator,
      wanted_text);
}

static gboolean
paint (GstArrayToVideo *self, gsize canvas, const GstXcorrSlab *slab,
    GstMemory *memory, GError **error)
{
  const GstVideoInfo *video = &self->video;
  XcPixels pixels = { .row_bytes =
                          (gsize) GST_VIDEO_INFO_PLANE_STRIDE (video, 0),
    .pixel_bytes = (guint) GST_VIDEO_INFO_COMP_PSTRIDE (video, 0),
    /* Alpha or padding has the one offset that the colours leave. */
    .offsets[3] = 0 + 1 + 2 + 3 };
  GstMapInfo map;

  for (guint i = 0; i < 3; i++) {
    pixels.offsets[i] = GST_VIDEO_INFO_COMP_POFFSET (video, i);
    pixels.offsets[3] -= pixels.offsets[i];
  }
  if (!gst_xcorr_memory_map (memory, &map, GST_MAP_WRITE, error))
    return FALSE;
  pixels.data = map.data;
  if (pixels.row_bytes > self->picture.width * pixels.pixel_bytes)
    memset (map.data, 0, map.size);

  const gboolean painted =
      xc_picture_paint (gst_xcorr_bridge_get_context (GST_XCORR_BRIDGE (self)),
          &self->picture, canvas, pixels);
  xcorr_marks_draw (&self->marks, slab, &self->picture, pixels);
  gst_memory_unmap (memory, &map);
  return painted;
}

static gboolean
send_frame (GstArrayToVideo *self, gsize canvas, const GstXcorrSlab *slab,
    GError **error)
{
  const GstVideoInfo *video = &self->video;

  if (self->caps == NULL && !negotiate (self, slab, error))
    return FALSE;

  g_autoptr (GstMemory) memory =
      gst_xcorr_pool_alloc (self->pool, video->size, error);
  if (memory == NULL || !paint (self, canvas, slab, memory, error))
    return FALSE;

  GstBuffer *frame = gst_buffer_new ();
  gst_buffer_append_memory (frame, g_steal_pointer (&memory));
  if (video->fps_n > 0) {
    GST_BUFFER_DURATION (frame) = gst_util_uint64_scale_int_round (
        GST_SECOND, video->fps_d, video->fps_n);
  } else {
    GST_BUFFER_PTS (frame) = GST_BUFFER_PTS (slab->buffer);
    GST_BUFFER_DURATION (frame) = GST_BUFFER_DURATION (slab->buffer);
  }
  return gst_xcorr_bridge_push (
      GST_XCORR_BRIDGE (self), self->caps, frame, error);
}

/* How many frames the slab has all or a piece of. */
static gsize
count_pieces (const GstArrayToVideo *self, const GstXcorrSlab *slab)
{
  return self->divides_frames || self->choice.slab_position < 0
      ? self->n_frames
      : self->n_outer * (slab->end - slab->start) * self->n_inner;
}

static gsize
canvas_of (const GstArrayToVideo *self, const GstXcorrSlab *slab, gsize piece)
{
  if (!self->waits_for_array)
    return 0;
  if (self->divides_frames)
    return piece;

  const gsize run = (slab->end - slab->start) * self->n_inner;
  return piece / run * (self->n_frames / self->n_outer) +
      slab->start * self->n_inner + piece % run;
}

static gboolean
process (GstXcorrBridge *bridge, const GstXcorrSlab *slab, GError **error)
{
  GstArrayToVideo *self = GST_ARRAY_TO_VIDEO (bridge);
  const guint plane = self->choice.index;
  const gsize n_pieces = count_pieces (self, slab);
  const gsize piece_bytes = slab->layout.sizes[plane] / n_pieces;
  const gsize start = self->divides_frames ? slab->start : 0;
  const gsize end =
      self->divides_frames ? slab->end : self->picture.settings.rows;

  if (xcorr_plane_choice_is_repeat (&self->choice, slab))
    return TRUE;
  for (gsize i = 0; i < n_pieces; i++) {
    /* The zeros of a lost slab are no data. */
    if (!slab->lost &&
        !xc_picture_add (gst_xcorr_bridge_get_context (GST_XCORR_BRIDGE (self)),
            &self->picture, canvas_of (self, slab, i),
            (const guint8 *) slab->planes[plane] + i * piece_bytes, start, end))
      return FALSE;
    if (!self->waits_for_array && !send_frame (self, 0, slab, error))
      return FALSE;
  }

  if (self->waits_for_array && slab->end == gst_xcorr_info_length (slab->info))
    for (gsize i = 0; i < self->n_frames; i++)
      if (!send_frame (self, i, slab, error))
        return FALSE;
  return TRUE;
}

static void
install_properties (GstArrayToVideoClass *klass)
{
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayToVideo, plane), string,
      "plane", "Plane", "The plane to show; unset is the first", NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayToVideo, colormap), enum,
      "colormap", "Colour map", "The colours from low to high",
      colormap_get_type (), XC_COLORMAP_SEQUENTIAL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayToVideo, range), string,
      "color-range", "Colour range",
      "LOW:HIGH, the values at the ends of the colour map; an end that is left "
      "out is found in each frame",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayToVideo, clip_percent),
      double, "clip-percent", "Clip percent",
      "The percentage of pixels beyond each automatic end of the range", 0, 49,
      1);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayToVideo, log_scale), enum,
      "color-scale", "Colour scale", "How numbers are spaced",
      scale_get_type (), FALSE);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayToVideo, no_data_color),
      uint, "no-data-color", "No-data colour",
      "The colour of NaN, no-data and lost samples, as 0xAARRGGBB", 0,
      G_MAXUINT32, 0);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayToVideo, max_size), uint,
      "max-size", "Maximum size",
      "The most pixels on a side; larger arrays are averaged down by a whole "
      "factor",
      1, LARGEST_SIZE, DEFAULT_MAX_SIZE);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayToVideo, frame_rate), double,
      "frame-rate", "Frame rate",
      "Frames a second; 0 keeps the arrays' times, or gives " G_STRINGIFY (
          UNTIMED_FRAME_RATE) " where frames have none",
      0, 1e6, 0);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArrayToVideo, mark_radius),
      double, "mark-radius", "Mark radius",
      "Of a ring round each place in the planes x and y, in samples; 0 draws "
      "none, and -1 follows the particle's width",
      -1, 1e6, 0);
}

static void
gst_array_to_video_class_init (GstArrayToVideoClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);

  GST_XCORR_BRIDGE_CLASS (klass)->configure = configure;
  GST_XCORR_BRIDGE_CLASS (klass)->process = process;
  GST_XCORR_BRIDGE_CLASS (klass)->release = release;
  gst_xcorr_add_pad_template (
      element_class, "sink", GST_PAD_SINK, GST_PAD_ALWAYS);
  gst_element_class_add_static_pad_template (element_class, &src_template);
  gst_element_class_set_static_metadata (element_class, "Array to video",
      "Converter/Array/Video", "Shows arrays as video, through a colour map",
      "The gst-xcorr authors");
  install_properties (klass);
}

static void
gst_array_to_video_init (GstArrayToVideo *self)
{
}
