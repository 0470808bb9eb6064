#include "elements/formats/array/fits-file.h"

#include <math.h>
#include <string.h>

#include "elements/formats/array/dense-reader.h"
#include "elements/formats/array/fits-tiles.h"
#include "elements/formats/file-error.h"
#include "elements/formats/fits/fits-encoding.h"
#include "elements/formats/fits/fits-hdu.h"
#include "elements/formats/numbers.h"

typedef struct {
  XcorrArrayReader reader;
  XcorrDiskFile *file;
  fitsfile *fits;
  gint status; /* once it is set, CFITSIO's calls do nothing */
  gint datatype;
  gboolean is_quantized;
  GHashTable *checked_tiles;
} FitsFile;

static gboolean
check_status (const FitsFile *self, GError **error)
{
  return xcorr_fits_check_status (self->status, self->file->name, error);
}

static gboolean
read_card (FitsFile *self, gint datatype, const gchar *name, gpointer value)
{
  return xcorr_fits_read_card (
      self->fits, datatype, name, value, &self->status);
}

/* Which tiles CFITSIO lacks depends on its version, so it is asked first. */
static gboolean
check_decoding (const FitsFile *self, GError **error)
{
  const gchar *kind = NULL;

  if (self->status == BAD_DATATYPE && self->datatype == TLONGLONG)
    kind = "64-bit integers";
  else if (self->status == DATA_DECOMPRESSION_ERR &&
      self->fits->Fptr->compress_type == NOCOMPRESS)
    kind = "the type NOCOMPRESS";
  return kind == NULL
      ? check_status (self, error)
      : xcorr_file_fail (error,
            "%s has tiles of %s, which this CFITSIO cannot decode; save it as "
            "a plain image, as with astropy's ImageHDU",
            self->file->name, kind);
}

static gboolean
read_tiles (XcorrArrayReader *reader, const XcorrBox *box, gpointer data,
    GError **error)
{
  FitsFile *self = (FitsFile *) reader;
  const guint rank = reader->shape.rank;
  long first[XCORR_FILE_MAX_RANK];
  long last[XCORR_FILE_MAX_RANK];
  long steps[XCORR_FILE_MAX_RANK];
  gfloat single_nan = NAN;
  gdouble double_nan = NAN;
  gpointer nan =
      self->datatype == TFLOAT ? (gpointer) &single_nan : &double_nan;
  gint has_nulls;

  for (guint i = 0; i < rank; i++) {
    first[rank - 1 - i] = (long) box->starts[i] + 1;
    last[rank - 1 - i] = (long) (box->starts[i] + box->counts[i]);
    steps[i] = 1;
  }
  xcorr_fits_scope_begin ();

  g_autoptr (GError) damage = NULL;
  /* Only quantized floats need their nulls replaced. In others that would also
   * replace infinite and subnormal numbers. */
  if (xcorr_fits_check_tiles (
          self->fits, box, self->checked_tiles, self->file->name, &damage))
    fits_read_subset (self->fits, self->datatype, first, last, steps,
        self->is_quantized ? nan : NULL, data, &has_nulls, &self->status);
  xcorr_fits_scope_end ();
  return xcorr_disk_file_check_whole (self->file, error) &&
      (damage == NULL || xcorr_file_fail (error, "%s", damage->message)) &&
      check_decoding (self, error);
}

static void
free_file (XcorrArrayReader *reader)
{
  FitsFile *self = (FitsFile *) reader;

  if (self->fits != NULL) {
    xcorr_fits_scope_begin ();
    fits_close_file (self->fits, &(gint){ 0 });
    xcorr_fits_scope_end ();
  }
  g_clear_pointer (&self->file, xcorr_disk_file_free);
  g_hash_table_unref (self->checked_tiles);
  g_free (self);
}

static gboolean
describe (FitsFile *self, XcorrFitsScaling *scaling, GError **error)
{
  XcorrShape *shape = &self->reader.shape;
  LONGLONG sizes[XCORR_FILE_MAX_RANK] = { 0 };
  gchar no_data[FLEN_VALUE] = "";
  gint rank = 0;

  *scaling = (XcorrFitsScaling){ .scale = 1 };
  fits_get_img_paramll (self->fits, XCORR_FILE_MAX_RANK, &scaling->bitpix,
      &rank, sizes, &self->status);
  read_card (self, TDOUBLE, "BSCALE", &scaling->scale);
  read_card (self, TDOUBLE, "BZERO", &scaling->zero);
  scaling->blank.is_set = scaling->bitpix > 0 &&
      (read_card (self, TDOUBLE, "BLANK", &scaling->blank.value) ||
          read_card (self, TDOUBLE, "ZBLANK", &scaling->blank.value));
  read_card (self, TSTRING, XCORR_FITS_NO_DATA, no_data);
  self->reader.no_data = xcorr_no_data_parse (no_data);
  if (!check_status (self, error))
    return FALSE;
  if (rank > XCORR_FILE_MAX_RANK)
    return xcorr_file_fail (error,
        "the image of %s has %d axes, and at most %d are possible",
        self->file->name, rank, XCORR_FILE_MAX_RANK);

  for (guint i = 0; i < G_N_ELEMENTS (xcorr_fits_encodings); i++)
    if (xcorr_fits_encodings[i].bitpix == scaling->bitpix &&
        xcorr_fits_encodings[i].zero == 0)
      shape->format = xcorr_fits_encodings[i].format;
  for (gint i = 0; i < rank; i++)
    xcorr_shape_prepend (shape, (guint64) sizes[i]);
  return xcorr_shape_check (shape, self->file->name, error);
}

/* CFITSIO reads tiles in whole blocks, so it needs the padding before @end. */
static gboolean
check_tiles_are_whole (const FitsFile *self, guint64 end, GError **error)
{
  const FITSfile *table = self->fits->Fptr;
  const guint64 size = self->file->size;
  const guint64 data_end = (guint64) table->datastart +
      (guint64) table->heapstart + (guint64) table->heapsize;

  if (size < data_end || size >= end)
    return xcorr_disk_file_check_reaches (self->file, end, error);
  return xcorr_file_fail (error,
      "%s has all its tiles, but is cut off in the padding after them, which "
      "CFITSIO needs; fill it up with zeros, as by truncate -s "
      "%" G_GUINT64_FORMAT,
      self->file->name, end);
}

static gboolean
prepare_tiles (FitsFile *self, GError **error)
{
  static const gint datatypes[XC_N_FORMATS] = { [XC_FORMAT_U8] = TBYTE,
    [XC_FORMAT_I16] = TSHORT,
    [XC_FORMAT_I32] = TINT,
    [XC_FORMAT_I64] = TLONGLONG,
    [XC_FORMAT_F32] = TFLOAT,
    [XC_FORMAT_F64] = TDOUBLE };
  const XcFormat format = self->reader.shape.format;
  gchar scale_name[] = "ZSCALE";
  gdouble step;
  LONGLONG end = 0;

  self->datatype = datatypes[format];
  /* CFITSIO copies all of a tile for each part of it. */
  for (guint i = 1; i < self->reader.shape.rank; i++)
    self->reader.prefers_large_boxes |= self->fits->Fptr->tilesize[i] > 1;
  self->is_quantized = !xc_format_is_integer (format) &&
      (read_card (self, TDOUBLE, scale_name, &step) ||
          fits_get_colnum (self->fits, CASEINSEN, scale_name, &(gint){ 0 },
              &(gint){ 0 }) == 0);
  fits_set_bscale (self->fits, 1, 0, &self->status);
  fits_get_hduaddrll (self->fits, NULL, NULL, &end, &self->status);
  return check_status (self, error) &&
      check_tiles_are_whole (self, (guint64) end, error);
}

/* Faster than CFITSIO, and takes a file whose last block is not padded. */
static XcorrArrayReader *
open_dense (FitsFile *self, GError **error)
{
  XcorrDenseLayout layout = {
    .shape = self->reader.shape, .is_big_endian = TRUE, .may_end_early = TRUE
  };
  LONGLONG start = 0;

  fits_get_hduaddrll (self->fits, NULL, &start, NULL, &self->status);
  if (!check_status (self, error))
    return NULL;
  layout.offset = (guint64) start;

  XcorrArrayReader *reader =
      xcorr_dense_reader_new (g_steal_pointer (&self->file), &layout, error);
  if (reader != NULL)
    reader->no_data = self->reader.no_data;
  return reader;
}

static XcorrArrayReader *
open_image (
    FitsFile *self, const gchar *hdu, XcorrFitsScaling *scaling, GError **error)
{
  self->fits = xcorr_fits_open_hdu (
      self->file, self->file->name, XCORR_FITS_IMAGE, hdu, error);
  if (self->fits == NULL || !describe (self, scaling, error))
    return NULL;
  if (!fits_is_compressed_image (self->fits, &self->status))
    return open_dense (self, error);
  return prepare_tiles (self, error) ? &self->reader : NULL;
}

XcorrArrayReader *
xcorr_fits_file_open (const gchar *path, const gchar *hdu,
    XcorrFitsScaling *scaling, GError **error)
{
  FitsFile *self = g_new0 (FitsFile, 1);
  XcorrArrayReader *reader = NULL;

  self->reader.read = read_tiles;
  self->reader.free = free_file;
  self->checked_tiles = g_hash_table_new (NULL, NULL);
  self->file = xcorr_disk_file_open (path, error);
  if (self->file != NULL) {
    xcorr_fits_scope_begin ();
    reader = open_image (self, hdu, scaling, error);
    xcorr_fits_scope_end ();
  }
  if (reader != &self->reader)
    free_file (&self->reader);
  return reader;
}
