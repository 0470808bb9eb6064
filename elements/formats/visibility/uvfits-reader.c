#include "elements/formats/visibility/uvfits-reader.h"

#include <math.h>
#include <string.h>

#include "elements/formats/visibility/uvfits-tables.h"

#define MAX_PARAMETERS 999
#define WIDE_BASELINES 65536

/* What a parameter of a group adds to. */
enum {
  UU,
  VV,
  WW,
  DATE,
  BASELINE,
  ANTENNA1,
  ANTENNA2,
  SUBARRAY,
  INTTIM,
  SOURCE,
  UNUSED,
  N_ROLES
};

static const gchar *const role_names[UNUSED] = { "UU", "VV", "WW", "DATE",
  "BASELINE", "ANTENNA1", "ANTENNA2", "SUBARRAY", "INTTIM", "SOURCE" };

enum {
  COMPLEX,
  STOKES,
  FREQ,
  IF,
  RA,
  DEC,
  N_AXES
};

static const gchar *const axis_names[N_AXES] = { "COMPLEX", "STOKES", "FREQ",
  "IF", "RA", "DEC" };

typedef struct {
  gsize size; /* 0 if there is no such axis */
  gsize stride;
  gdouble value; /* at the index @reference, which counts from 0 */
  gdouble reference;
  gdouble step;
} Axis;

typedef struct {
  gsize role;
  gdouble scale;
  gdouble zero;
} Parameter;

typedef struct {
  XcorrVisFile file;
  XcorrFitsInput input;
  Axis axes[N_AXES];
  gsize n_parameters;
  Parameter parameters[MAX_PARAMETERS];
  gboolean has_role[N_ROLES];
  gfloat *group; /* room for the values of one */
} Reader;

/* One file may use both codes. The hundredths count subarrays from 0. */
static void
decode_baseline (gdouble code, gdouble sums[N_ROLES])
{
  const gint32 whole = xcorr_vis_whole_number (floor (code));
  const gint32 base = whole >= WIDE_BASELINES ? 2048 : 256;
  const gint32 pair = whole >= WIDE_BASELINES ? whole - WIDE_BASELINES : whole;
  const gint32 first = pair / base;

  sums[ANTENNA1] = first;
  sums[ANTENNA2] = pair % base;
  sums[SUBARRAY] =
      MAX (sums[SUBARRAY], 1 + round (100 * (code - floor (code))));
}

static void
read_row (Reader *self, guint64 index, XcorrVisRow *row)
{
  gdouble stored[MAX_PARAMETERS];
  gdouble sums[N_ROLES] = { 0 };

  if (fits_read_grppar_dbl (self->input.fits, (long) index + 1, 1,
          (long) self->n_parameters, stored, &self->input.status) != 0)
    return;
  for (gsize i = 0; i < self->n_parameters; i++) {
    const Parameter *parameter = &self->parameters[i];

    sums[parameter->role] += stored[i] * parameter->scale + parameter->zero;
  }
  if (!self->has_role[ANTENNA1] || !self->has_role[ANTENNA2])
    decode_baseline (sums[BASELINE], sums);
  if (sums[SUBARRAY] > 1)
    xcorr_fits_input_fail (&self->input,
        "row %" G_GUINT64_FORMAT " of %s is of subarray %g, but only files of "
        "one can be read; split it first",
        index, self->file.disk->name, sums[SUBARRAY]);
  *row = (XcorrVisRow){
    .antennas = { xcorr_vis_whole_number (sums[ANTENNA1]),
        xcorr_vis_whole_number (sums[ANTENNA2]) },
    .source_id = xcorr_vis_whole_number (sums[SOURCE]),
    .julian_date = sums[DATE],
    .duration_s = sums[INTTIM],
  };
  for (gsize i = 0; i < 3; i++)
    row->uvw[i] = -XC_SPEED_OF_LIGHT * sums[UU + i];
}

static gboolean
end_scope (Reader *self, GError **error)
{
  const gboolean is_good = xcorr_fits_input_check (&self->input, error);

  xcorr_fits_scope_end ();
  return is_good;
}

static gboolean
read_rows (
    XcorrVisFile *file, XcorrRowRun run, XcorrVisRow *rows, GError **error)
{
  Reader *self = (Reader *) file;

  xcorr_fits_scope_begin ();
  for (gsize i = 0; i < run.count; i++)
    read_row (self, run.first + i * run.step, &rows[i]);
  return end_scope (self, error);
}

/* Reads @count channels of one IF, from @channel on, to the place @to. */
static void
read_channels (Reader *self, const XcorrVisBlock *block, guint64 row,
    gsize channel, gsize count, gsize to)
{
  const Axis *axes = self->axes;
  const gsize part = axes[COMPLEX].stride;
  const gsize first = channel / axes[FREQ].size * axes[IF].stride +
      channel % axes[FREQ].size * axes[FREQ].stride;
  const gsize length = (count - 1) * axes[FREQ].stride +
      (axes[STOKES].size - 1) * axes[STOKES].stride +
      (axes[COMPLEX].size - 1) * part + 1;

  if (fits_read_img_flt (self->input.fits, (long) row + 1, (LONGLONG) first + 1,
          (LONGLONG) length, 0, self->group, NULL, &self->input.status) != 0)
    return;
  for (gsize i = 0; i < count; i++)
    for (gsize product = 0; product < axes[STOKES].size; product++, to++) {
      const gfloat *value =
          &self->group[i * axes[FREQ].stride + product * axes[STOKES].stride];
      const gfloat weight = axes[COMPLEX].size > 2 ? value[2 * part] : 1;

      block->data[2 * to] = value[0];
      block->data[2 * to + 1] = value[part];
      block->weights[to] = fabsf (weight);
      block->flags[to] = !(weight > 0);
    }
}

static gboolean
read_values (XcorrVisFile *file, const XcorrVisBlock *block, GError **error)
{
  Reader *self = (Reader *) file;
  const gsize per_if = self->axes[FREQ].size;

  xcorr_fits_scope_begin ();
  for (gsize i = 0; i < block->rows.count; i++)
    for (gsize done = 0, count; done < block->n_channels; done += count) {
      const gsize channel = block->first_channel + done;

      count = MIN (block->n_channels - done, per_if - channel % per_if);
      read_channels (self, block, block->rows.first + i * block->rows.step,
          channel, count,
          (i * block->row_channels + block->first_place + done) *
              file->n_products);
    }
  return end_scope (self, error);
}

static void
close_reader (XcorrVisFile *file)
{
  Reader *self = (Reader *) file;

  xcorr_fits_scope_begin ();
  if (self->input.fits != NULL)
    fits_close_file (self->input.fits, &(gint){ 0 });
  xcorr_fits_scope_end ();
  g_free (self->group);
}

/* A name may go on after a dash, as UU---SIN does. Gives @count for none. */
static gsize
find_name (const gchar *name, const gchar *const *names, gsize count)
{
  const gsize length = name != NULL ? strcspn (name, "-") : 0;
  gsize i = 0;

  while (i < count &&
      (length == 0 || length != strlen (names[i]) ||
          g_ascii_strncasecmp (name, names[i], length) != 0))
    i++;
  return i;
}

static void
read_parameters (Reader *self)
{
  XcorrFitsInput *input = &self->input;
  const gdouble count = xcorr_fits_input_number (input, "PCOUNT", 0, 0);

  if (!(count >= 1 && count <= MAX_PARAMETERS)) {
    xcorr_fits_input_fail (input,
        "%s is FITS, but not UVFITS: it has no random groups of visibilities",
        input->disk->name);
    return;
  }
  self->n_parameters = (gsize) count;
  for (gint i = 1; i <= (gint) count; i++) {
    g_autofree gchar *name = xcorr_fits_input_text (input, "PTYPE", i);
    const gsize role = find_name (name, role_names, UNUSED);

    self->has_role[role] = TRUE;
    self->parameters[i - 1] =
        (Parameter){ role, xcorr_fits_input_number (input, "PSCAL", i, 1),
          xcorr_fits_input_number (input, "PZERO", i, 0) };
  }
  self->has_role[BASELINE] |=
      self->has_role[ANTENNA1] && self->has_role[ANTENNA2];
  for (gsize role = UU; role <= BASELINE; role++)
    if (!self->has_role[role])
      xcorr_fits_input_fail (input,
          "the groups of %s have no parameter %s, which UVFITS needs",
          input->disk->name, role_names[role]);
}

/* Gives the number of values in a group. */
static gsize
read_axes (Reader *self)
{
  XcorrFitsInput *input = &self->input;
  const gint rank =
      xcorr_vis_whole_number (xcorr_fits_input_number (input, "NAXIS", 0, 0));
  gsize stride = 1;

  for (gint i = 2; i <= rank; i++) {
    g_autofree gchar *name = xcorr_fits_input_text (input, "CTYPE", i);
    const gsize kind = find_name (name, axis_names, N_AXES);
    const gdouble size = xcorr_fits_input_number (input, "NAXIS", i, 0);
    const gdouble most = kind == COMPLEX ? 3
        : kind < RA ? (gdouble) input->disk->size / (gdouble) stride
                    : 1;

    if (size < (kind == COMPLEX ? 2 : 1) || size > most)
      return xcorr_fits_input_fail (input,
          "axis %d (%s) of %s has the size %.0f, which UVFITS or the length of "
          "the file does not allow",
          i, name != NULL ? name : "unnamed", input->disk->name, size);
    if (kind < N_AXES)
      self->axes[kind] = (Axis){ (gsize) size, stride,
        xcorr_fits_input_number (input, "CRVAL", i, 0),
        xcorr_fits_input_number (input, "CRPIX", i, 1) - 1,
        xcorr_fits_input_number (input, "CDELT", i, 1) };
    stride *= (gsize) size;
  }
  for (gsize kind = 0; kind < N_AXES; kind++)
    if (kind != IF && self->axes[kind].size == 0)
      xcorr_fits_input_fail (input, "%s has no axis %s, which UVFITS needs",
          input->disk->name, axis_names[kind]);
  self->axes[IF].size = MAX (self->axes[IF].size, 1);
  return stride;
}

static void
read_band (Reader *self)
{
  const Axis *axis = &self->axes[FREQ], *stokes = &self->axes[STOKES];
  const gsize n_ifs = self->axes[IF].size;
  g_autofree gdouble *offsets = g_new0 (gdouble, n_ifs);
  g_autofree gdouble *steps = g_new0 (gdouble, n_ifs);
  XcorrVisFile *file = &self->file;

  steps[0] = axis->step;
  if (n_ifs > 1)
    xcorr_uvfits_read_ifs (&self->input, n_ifs, offsets, steps);
  for (gsize i = 0; i < file->n_channels; i++) {
    file->widths[i] = steps[i / axis->size];
    file->frequencies[i] = axis->value + offsets[i / axis->size] +
        ((gdouble) (i % axis->size) - axis->reference) * file->widths[i];
  }
  for (gsize i = 0; i < file->n_products; i++)
    file->products[i] = xcorr_vis_whole_number (
        stokes->value + ((gdouble) i - stokes->reference) * stokes->step);
}

/* Starts at the first HDU. */
static void
read_sources (Reader *self)
{
  XcorrFitsInput *input = &self->input;
  g_autofree gchar *name = xcorr_fits_input_text (input, "OBJECT", 0);
  g_autofree gchar *frame = xcorr_fits_input_text (input, "RADESYS", 0);
  const gdouble epoch = xcorr_fits_input_number (
      input, "EQUINOX", 0, xcorr_fits_input_number (input, "EPOCH", 0, NAN));
  XcorrVisSource source = { .direction = { self->axes[RA].value * XC_DEGREE,
                                self->axes[DEC].value * XC_DEGREE } };

  if (self->has_role[SOURCE])
    xcorr_uvfits_read_sources (input, &self->file, frame);
  if (self->file.sources->len > 0)
    return;
  source.name = g_steal_pointer (&name);
  xcorr_vis_source_set_frame (&source, frame, epoch);
  g_array_append_val (self->file.sources, source);
}

static void
read_layout (Reader *self)
{
  XcorrFitsInput *input = &self->input;
  XcorrVisFile *file = &self->file;

  read_parameters (self);

  const gsize group_size = read_axes (self);
  const gdouble n_rows = xcorr_fits_input_number (input, "GCOUNT", 0, 0);
  if (!xcorr_fits_input_check_whole (input) ||
      !xcorr_vis_file_set_shape (file, (guint64) CLAMP (n_rows, 0, 0x1p62),
          self->axes[FREQ].size * self->axes[IF].size, self->axes[STOKES].size,
          &input->error))
    return;
  self->group = g_new (gfloat, group_size);
  file->telescope_name = xcorr_fits_input_text (input, "TELESCOP", 0);
  file->instrument = xcorr_fits_input_text (input, "INSTRUME", 0);
  file->units = xcorr_fits_input_text (input, "BUNIT", 0);

  g_autofree gchar *convention = xcorr_fits_input_text (input, "POLCONV", 0);
  file->has_summed_hands = g_strcmp0 (convention, "sum") == 0;
  read_sources (self);
  xcorr_uvfits_read_antennas (input, file);
  read_band (self);
  fits_movabs_hdu (input->fits, 1, NULL, &input->status);
}

XcorrVisFile *
xcorr_uvfits_open (const gchar *path, XcorrDiskFile *disk, GError **error)
{
  Reader *self = xcorr_vis_file_new (sizeof *self, disk);
  g_autoptr (XcorrVisFile) file = &self->file;

  file->read_rows = read_rows;
  file->read_values = read_values;
  file->close = close_reader;
  file->sign = -1;
  file->has_absolute_weights = TRUE;
  self->input.disk = disk;
  xcorr_fits_scope_begin ();
  self->input.fits = xcorr_fits_open_literally (
      disk, path, &self->input.status, &self->input.error);
  read_layout (self);
  return end_scope (self, error) ? g_steal_pointer (&file) : NULL;
}
