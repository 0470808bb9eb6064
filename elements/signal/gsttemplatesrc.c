/* templatesrc: projections of a 3-D map over orientations and defoci.
 *
 * Output: one array f32 [template][y][x], made on the back end, with the planes
 * rot, tilt, psi and defocus on its first axis.
 *
 *   gst-launch-1.0 templatesrc location=map.mrc step-deg=30 psi-step-deg=30 \
 *       defocus-angstrom=12000 ! arraysink location=templates.mrcs
 */
#include "elements/signal/gsttemplatesrc.h"

#include <math.h>

#include "elements/signal/float-file.h"
#include "elements/signal/search-share.h"
#include "elements/signal/template-grid.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/properties.h"
#include "gst/xcorr/source.h"
#include "kernels/projection/noise-filter.h"
#include "kernels/projection/particle.h"
#include "plugin/content/table.h"
#include "plugin/error.h"
#include "plugin/stream/subject.h"

#define MIN_SIZE 2
#define MAX_SIZE 16384
#define MAX_ANGSTROM 1e7
#define CPU_SLAB_BYTES (16 << 20)

typedef enum {
  CONTRAST_AUTO,
  CONTRAST_DARK,
  CONTRAST_BRIGHT,
} Contrast;

GST_XCORR_DEFINE_ENUM (contrast_get_type, "GstTemplateSrcContrast",
    { CONTRAST_AUTO, "Dark with a CTF, and bright without", "auto" },
    { CONTRAST_DARK, "Density is negative, as in a micrograph", "dark" },
    { CONTRAST_BRIGHT, "Density is positive, as in inverted particles",
        "bright" })

struct _GstTemplateSrc {
  GstXcorrComputeSource parent;

  gchar *location;
  gchar *micrograph;
  gdouble map_pixel;
  gdouble pixel;
  guint size;
  gdouble padding;
  gdouble resolution;
  gdouble b_factor;
  gint contrast;
  XcorrGridSettings grid;
  XcMicroscope microscope;
  GstXcorrShard shard;

  XcProjector *plan;
  guint64 first;      /* the number of this rank's first template */
  guint64 n_left_out; /* for the next run */
};

GST_XCORR_DEFINE_ELEMENT (templatesrc, GstTemplateSrc, gst_template_src,
    TEMPLATE_SRC, GstXcorrComputeSource, GST_XCORR_TYPE_COMPUTE_SOURCE)

/* Fails if one of @names, which spaces separate, is not at its default. */
static gboolean
check_unset (GstTemplateSrc *self, const gchar *names, const gchar *reason,
    GError **error)
{
  g_auto (GStrv) list = g_strsplit (names, " ", -1);

  for (GStrv name = list; *name != NULL; name++) {
    g_auto (GValue) value = G_VALUE_INIT;

    g_object_get_property (G_OBJECT (self), *name, &value);
    if (!g_param_value_defaults (
            g_object_class_find_property (G_OBJECT_GET_CLASS (self), *name),
            &value))
      return GST_XCORR_BAD_SETTINGS (
          error, "%s has no effect %s", *name, reason);
  }
  return TRUE;
}

static gboolean
check_settings (GstTemplateSrc *self, GError **error)
{
  if (self->location == NULL)
    return GST_XCORR_BAD_SETTINGS (
        error, "there is no map to project; set location=PATH");
  if (self->size > 0 && self->size < MIN_SIZE)
    return GST_XCORR_BAD_SETTINGS (error,
        "size=%u, but a template has at least %d pixels on a side", self->size,
        MIN_SIZE);
  return (self->grid.defocus != NULL ||
             check_unset (self,
                 "voltage-kv cs-mm amplitude-contrast astigmatism-angstrom "
                 "astigmatism-angle-deg phase-shift-deg",
                 "without a CTF; set defocus-angstrom", error)) &&
      (self->grid.orientations == NULL ||
          check_unset (self,
              "step-deg psi-step-deg symmetry rot-deg tilt-deg psi-deg",
              "on orientations from a file; leave out either", error));
}

static gboolean
describe_map (const GstTemplateSrc *self, const XcorrFloatFile *file,
    XcDensityMap *map, GError **error)
{
  map->voxels = file->values;
  for (guint i = 0; i < 3; i++) {
    map->sizes[i] = file->sizes[i];
    if (self->map_pixel > 0)
      map->edges[i][i] = self->map_pixel;
    else
      memcpy (
          map->edges[i], file->reader->voxel_edges[i], sizeof map->edges[i]);
  }
  return map->edges[0][0] > 0 ||
      GST_XCORR_BAD_SETTINGS (error,
          "%s does not give the size of its voxels; set map-pixel-angstrom",
          self->location);
}

static gdouble
choose_pixel (const GstTemplateSrc *self, const XcorrFloatFile *map,
    const XcorrFloatFile *micrograph)
{
  if (self->pixel > 0)
    return self->pixel;
  if (micrograph->reader != NULL)
    return micrograph->reader->pixel_angstrom;
  if (self->map_pixel > 0)
    return self->map_pixel;
  return map->reader->pixel_angstrom > 0 ? map->reader->pixel_angstrom
                                         : map->reader->voxel_edges[0][0];
}

static gboolean
describe_output (
    const XcProjectionSpec *spec, GstXcorrStream *output, GError **error)
{
  static const gchar *const planes[] = { "rot", "tilt", "psi", "defocus" };
  const XcTemplateGrid *grid = &spec->grid;
  const guint64 sizes[] = { grid->n_orientations * grid->n_turns *
        grid->n_defoci,
    spec->size, spec->size };
  GstXcorrInfo *info = &output->info;

  if (!gst_xcorr_info_init (
          info, NULL, XC_FORMAT_F32, "template:y:x", 3, sizes, error))
    return FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (planes); i++) {
    if (!gst_xcorr_info_add_plane (info, planes[i], XC_FORMAT_F32, "template",
            GST_XCORR_MERGE_JOIN, error))
      return FALSE;
    gst_xcorr_stream_set_label (
        output, planes[i], planes[i], i < 3 ? "deg" : "Å");
  }
  gst_xcorr_info_set_number (info, GST_XCORR_PIXEL_ANGSTROM, spec->pixel);
  gst_xcorr_info_set_number (info, GST_XCORR_PARTICLE_ANGSTROM,
      fmin (
          xc_particle_width (&spec->map), (gdouble) spec->size * spec->pixel));
  return gst_xcorr_info_check (info, error);
}

static void
note_origin (
    GstXcorrStream *output, const gchar *name, gconstpointer data, gsize size)
{
  g_autofree gchar *checksum =
      g_compute_checksum_for_data (G_CHECKSUM_MD5, data, size);

  gst_xcorr_subject_set_text (output, XCORR_SEARCH_ORIGIN, name, checksum);
}

static void
note_file (GstXcorrStream *output, const gchar *name,
    const XcorrFloatFile *file, guint rank)
{
  gsize size = sizeof *file->values;

  for (guint i = 0; i < rank; i++)
    size *= file->sizes[i];
  if (file->values != NULL)
    note_origin (output, name, file->values, size);
}

static gboolean
plan_projections (GstTemplateSrc *self, XcProjectionSpec spec,
    const XcorrFloatFile *micrograph)
{
  XcContext *context = gst_xcorr_source_get_context (GST_XCORR_SOURCE (self));
  XcNoiseFilter noise = { 0 };

  if (micrograph->values != NULL) {
    spec.filter = xc_noise_filter_gain;
    spec.filter_data = &noise;
  }
  if (spec.filter == NULL ||
      xc_noise_filter_measure (context, &noise, micrograph->values,
          micrograph->sizes[1], micrograph->sizes[0], spec.pixel))
    self->plan = xc_projector_plan (context, &spec);
  xc_noise_filter_clear (&noise);
  return self->plan != NULL;
}

gboolean
gst_template_src_leave_out (GstElement *element, guint64 count)
{
  GST_OBJECT_LOCK (element);
  const gboolean is_stopped = GST_STATE (element) <= GST_STATE_READY;
  if (is_stopped)
    GST_TEMPLATE_SRC (element)->n_left_out = count;
  GST_OBJECT_UNLOCK (element);
  return is_stopped;
}

static void
leave_out (GstTemplateSrc *self, GstXcorrStream *output)
{
  GstXcorrPart part = gst_xcorr_stream_get_part (output);
  guint64 *length = &output->info.axes[0].size;
  const guint64 count = MIN (self->n_left_out, MAX (*length, 1) - 1);

  self->first += count;
  *length -= count;
  if (count > 0 && part.kind == GST_XCORR_PART_RANGE) {
    part.first += count;
    part.count -= count;
    gst_xcorr_stream_set_part (output, &part);
  }
}

static gboolean
open_map (GstXcorrSource *source, GstXcorrStream *output, GError **error)
{
  GstTemplateSrc *self = GST_TEMPLATE_SRC (source);
  const gboolean has_ctf = self->grid.defocus != NULL;
  g_auto (XcorrFloatFile) map = { 0 };
  g_auto (XcorrFloatFile) micrograph = { 0 };
  XcProjectionSpec spec = { .padding = self->padding,
    .size = self->size,
    .resolution = self->resolution,
    .microscope = has_ctf ? &self->microscope : NULL,
    .b_factor = self->b_factor,
    .is_dark = self->contrast == CONTRAST_AUTO
        ? has_ctf
        : self->contrast == CONTRAST_DARK };

  if (!check_settings (self, error))
    return FALSE;

  g_autoptr (GArray) orientations =
      xcorr_template_grid_make (&self->grid, &spec.grid, error);
  if (orientations == NULL ||
      !xcorr_float_file_read (&map, "location", self->location, 3, error) ||
      !describe_map (self, &map, &spec.map, error) ||
      (self->micrograph != NULL &&
          !xcorr_float_file_read (
              &micrograph, "micrograph", self->micrograph, 2, error)))
    return FALSE;
  spec.orientations = (const XcOrientation *) orientations->data;
  spec.pixel = choose_pixel (self, &map, &micrograph);
  if (spec.pixel == 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "%s does not give the size of its pixels; set pixel-angstrom",
        self->micrograph);
  if (spec.size == 0) {
    const gdouble extent = xc_density_map_extent (&spec.map, spec.pixel);

    spec.size = (gsize) CLAMP (extent, MIN_SIZE, MAX_SIZE);
  }
  if (!describe_output (&spec, output, error))
    return FALSE;
  self->first = gst_xcorr_shard_divide_first_axis (&self->shard, output);
  leave_out (self, output);
  /* One path may lead to different files on different machines. */
  if (self->shard.size > 1) {
    note_file (output, "map-checksum", &map, 3);
    note_file (output, "micrograph-checksum", &micrograph, 2);
    note_origin (output, "orientations-checksum", orientations->data,
        orientations->len * sizeof (XcOrientation));
  }
  if (gst_xcorr_source_get_context (source)->backend == XC_BACKEND_CPU)
    gst_xcorr_source_set_default_slab_size (
        source, gst_xcorr_info_length_within (&output->info, CPU_SLAB_BYTES));
  return plan_projections (self, spec, &micrograph);
}

static gboolean
fill (GstXcorrSource *source, guint64 array, GstXcorrSlab *slab, GError **error)
{
  const GstTemplateSrc *self = GST_TEMPLATE_SRC (source);

  return xc_projector_run (gst_xcorr_source_get_context (source), self->plan,
      self->first + slab->start, slab->end - slab->start,
      (XcTemplates){ slab->planes[0], slab->planes[1], slab->planes[2],
          slab->planes[3], slab->planes[4] });
}

static void
close_map (GstXcorrSource *source)
{
  GST_TEMPLATE_SRC (source)->n_left_out = 0;
  xc_projector_free (gst_xcorr_source_get_context (source),
      g_steal_pointer (&GST_TEMPLATE_SRC (source)->plan));
}

#define SETTING(member) offsetof (GstTemplateSrc, member)

static void
install_numbers (GstTemplateSrcClass *klass)
{
  static const struct {
    gsize offset;
    const gchar *name, *nick, *blurb;
    gdouble least, most, usual;
  } numbers[] = {
    { SETTING (map_pixel), "map-pixel-angstrom", "Map pixel size",
        "The side of the map's voxels; 0 takes its header's cell", 0,
        MAX_ANGSTROM, 0 },
    { SETTING (pixel), "pixel-angstrom", "Pixel size",
        "That of the templates; 0 takes the micrograph's, or else the map's", 0,
        MAX_ANGSTROM, 0 },
    { SETTING (padding), "padding", "Padding",
        "How many times wider the map is made before its transform", 1, 8, 2 },
    { SETTING (resolution), "resolution-angstrom", "Resolution",
        "Finer detail is left out; 0 keeps all that the pixels hold", 0,
        MAX_ANGSTROM, 0 },
    { SETTING (b_factor), "b-factor", "B-factor",
        "B of the envelope exp (-B f^2 / 4), in square angstroms", 0, 1e6, 0 },
    { SETTING (grid.step), "step-deg", "Step",
        "The most between neighbouring views", 0.1, 360, 2.5 },
    { SETTING (grid.psi_step), "psi-step-deg", "Psi step",
        "The most between turns in the plane", 0.01, 360, 1.5 },
    { SETTING (microscope.voltage_kv), "voltage-kv", "Voltage",
        "The accelerating voltage", 1, 3000, 300 },
    { SETTING (microscope.cs_mm), "cs-mm", "Cs", "The spherical aberration",
        -100, 100, 2.7 },
    { SETTING (microscope.amplitude_contrast), "amplitude-contrast",
        "Amplitude contrast", "Its share of the CTF", 0, 1, 0.07 },
    { SETTING (microscope.astigmatism), "astigmatism-angstrom", "Astigmatism",
        "Defocus U less defocus V", -MAX_ANGSTROM, MAX_ANGSTROM, 0 },
    { SETTING (microscope.astigmatism_angle), "astigmatism-angle-deg",
        "Astigmatism angle", "The direction of defocus U, from x towards y",
        -360, 360, 0 },
    { SETTING (microscope.phase_shift), "phase-shift-deg", "Phase shift",
        "That of a phase plate", -360, 360, 0 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    GST_XCORR_ADD_PROPERTY (klass, numbers[i].offset, double, numbers[i].name,
        numbers[i].nick, numbers[i].blurb, numbers[i].least, numbers[i].most,
        numbers[i].usual);
}

static void
gst_template_src_class_init (GstTemplateSrcClass *klass)
{
  GST_XCORR_SOURCE_CLASS (klass)->open = open_map;
  GST_XCORR_SOURCE_CLASS (klass)->fill = fill;
  GST_XCORR_SOURCE_CLASS (klass)->close = close_map;
  gst_xcorr_class_set_memory_advice (klass, "lower padding, size or slab-size");
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Template source", "Source/Array",
      "Projects a 3-D map over orientations and defoci",
      "The gst-xcorr authors");

  GST_XCORR_ADD_PROPERTY (klass, SETTING (location), string, "location",
      "Location", "The file of the map", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (micrograph), string, "micrograph",
      "Micrograph", "An image whose whitening filter the templates get", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (grid.orientations), string,
      "orientations", "Orientations",
      "A text file of rot, tilt and psi, in place of the grid", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (grid.symmetry), string, "symmetry",
      "Symmetry", "The map's point group: Cn, Dn, T, O, I, I1 or I2",
      XCORR_DEFAULT_SYMMETRY);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (grid.rot), string, "rot-deg", "Rot",
      "One angle or LOW:HIGH; unset gives all that the symmetry needs", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (grid.tilt), string, "tilt-deg",
      "Tilt", "One angle or LOW:HIGH; unset gives all that the symmetry needs",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (grid.psi), string, "psi-deg", "Psi",
      "One angle or LOW:HIGH; unset gives a whole turn", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (grid.defocus), string,
      "defocus-angstrom", "Defocus",
      "One mean underfocus or LOW:HIGH:STEP; unset applies no CTF", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (size), uint, "size", "Size",
      "The pixels on a template's side; 0 spans the map's longest side", 0,
      MAX_SIZE, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (contrast), enum, "contrast",
      "Contrast", "The sign of density", contrast_get_type (), CONTRAST_AUTO);
  install_numbers (klass);
  gst_xcorr_shard_install (klass, SETTING (shard));
}

static void
gst_template_src_init (GstTemplateSrc *self)
{
}
