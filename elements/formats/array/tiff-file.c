#include "elements/formats/array/tiff-file.h"

#include <stdio.h>

#include "elements/formats/file-error.h"

/* A compressed block is decoded whole. */
#define MAX_BLOCK_BYTES (G_GUINT64_CONSTANT (1) << 32)

guint
xcorr_tiff_sample_format (XcFormat format)
{
  static const guint kinds[XC_N_FORMATS] = {
    [XC_FORMAT_U8] = SAMPLEFORMAT_UINT,
    [XC_FORMAT_U16] = SAMPLEFORMAT_UINT,
    [XC_FORMAT_U32] = SAMPLEFORMAT_UINT,
    [XC_FORMAT_U64] = SAMPLEFORMAT_UINT,
    [XC_FORMAT_I8] = SAMPLEFORMAT_INT,
    [XC_FORMAT_I16] = SAMPLEFORMAT_INT,
    [XC_FORMAT_I32] = SAMPLEFORMAT_INT,
    [XC_FORMAT_I64] = SAMPLEFORMAT_INT,
    [XC_FORMAT_F16] = SAMPLEFORMAT_IEEEFP,
    [XC_FORMAT_F32] = SAMPLEFORMAT_IEEEFP,
    [XC_FORMAT_F64] = SAMPLEFORMAT_IEEEFP,
    [XC_FORMAT_CI16] = SAMPLEFORMAT_COMPLEXINT,
    [XC_FORMAT_CI32] = SAMPLEFORMAT_COMPLEXINT,
    [XC_FORMAT_CF32] = SAMPLEFORMAT_COMPLEXIEEEFP,
    [XC_FORMAT_CF64] = SAMPLEFORMAT_COMPLEXIEEEFP,
  };

  return kinds[format];
}

static tmsize_t
read_bytes (thandle_t handle, void *data, tmsize_t size)
{
  XcorrTiffFile *file = handle;
  const guint64 start = MIN (file->position, G_MAXINT64);

  if (file->error != NULL ||
      !xcorr_disk_file_check_reaches (
          file->disk_file, start + size, &file->error) ||
      !xcorr_disk_file_read (file->disk_file, start, data, size, &file->error))
    return 0;
  file->position += size;
  return size;
}

static tmsize_t
refuse_write (thandle_t handle, void *data, tmsize_t size)
{
  return -1;
}

static toff_t
get_size (thandle_t handle)
{
  return ((XcorrTiffFile *) handle)->disk_file->size;
}

static toff_t
seek (thandle_t handle, toff_t offset, int origin)
{
  XcorrTiffFile *file = handle;

  if (origin != SEEK_CUR)
    file->position = origin == SEEK_END ? get_size (file) : 0;
  file->position += offset;
  return file->position;
}

static int
leave_open (thandle_t handle)
{
  return 0;
}

/* Both return 1, which keeps the message from the process's own handlers. */
G_GNUC_PRINTF (4, 0)
static int
note_error (TIFF *tiff, void *data, const char *module, const char *format,
    va_list arguments)
{
  XcorrTiffFile *file = data;
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);

  if (file->error == NULL)
    xcorr_file_fail (&file->error, "cannot read %s as TIFF: %s",
        file->disk_file->name, text);
  return 1;
}

/* libtiff only warns when it makes up pixels: for the rest of a damaged JPEG
 * block, and for blocks that its lists lack. */
G_GNUC_PRINTF (4, 0)
static int
note_warning (TIFF *tiff, void *data, const char *module, const char *format,
    va_list arguments)
{
  XcorrTiffFile *file = data;
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);

  if (file->error == NULL &&
      (g_strcmp0 (module, "JPEGLib") == 0 ||
          (g_strcmp0 (module, "TIFFFetchStripThing") == 0 &&
              g_str_has_prefix (text, "Incorrect count"))))
    xcorr_file_fail (&file->error, "cannot read %s as TIFF: %s",
        file->disk_file->name, text);
  return 1;
}

gboolean
xcorr_tiff_file_check (XcorrTiffFile *file, gboolean succeeded, GError **error)
{
  if (file->error != NULL) {
    g_propagate_error (error, g_steal_pointer (&file->error));
    return FALSE;
  }
  return succeeded ||
      xcorr_file_fail (error, "cannot read %s as TIFF: it is damaged",
          file->disk_file->name);
}

XcorrTiffFile *
xcorr_tiff_file_open (const gchar *path, GError **error)
{
  XcorrDiskFile *disk_file = xcorr_disk_file_open (path, error);

  if (disk_file == NULL)
    return NULL;

  XcorrTiffFile *file = g_new0 (XcorrTiffFile, 1);
  TIFFOpenOptions *options = TIFFOpenOptionsAlloc ();
  file->disk_file = disk_file;
  TIFFOpenOptionsSetErrorHandlerExtR (options, note_error, file);
  TIFFOpenOptionsSetWarningHandlerExtR (options, note_warning, file);
  /* Not mapped, and with its strips as they are. */
  file->tiff = TIFFClientOpenExt (path, "rmc", file, read_bytes, refuse_write,
      seek, leave_open, get_size, NULL, NULL, options);
  TIFFOpenOptionsFree (options);
  if (!xcorr_tiff_file_check (file, file->tiff != NULL, error))
    g_clear_pointer (&file, xcorr_tiff_file_free);
  return file;
}

void
xcorr_tiff_file_free (XcorrTiffFile *file)
{
  g_clear_pointer (&file->tiff, TIFFClose);
  g_clear_error (&file->error);
  xcorr_disk_file_free (file->disk_file);
  g_free (file);
}

gchar *
xcorr_tiff_file_get_text (XcorrTiffFile *file, guint32 tag)
{
  const TIFFField *field = TIFFFindField (file->tiff, tag, TIFF_ASCII);
  const gchar *text = NULL;
  guint32 length = 0;

  /* A tag that libtiff does not know comes with its length. Which ones it knows
   * depends on its version, and on whether GDAL is loaded. */
  if (field != NULL && !TIFFFieldPassCount (field))
    return TIFFGetField (file->tiff, tag, &text) ? g_strdup (text) : NULL;
  return field != NULL && TIFFFieldReadCount (field) == TIFF_VARIABLE2 &&
          TIFFGetField (file->tiff, tag, &length, &text)
      ? g_strndup (text, length)
      : NULL;
}

static guint
get_short (XcorrTiffFile *file, guint32 tag)
{
  guint16 value = 0;

  TIFFGetFieldDefaulted (file->tiff, tag, &value);
  return value;
}

static guint32
get_long (XcorrTiffFile *file, guint32 tag)
{
  guint32 value = 0;

  TIFFGetFieldDefaulted (file->tiff, tag, &value);
  return value;
}

static gboolean
find_format (XcorrTiffFile *file, XcorrTiffPage *page, GError **error)
{
  const guint tag = get_short (file, TIFFTAG_SAMPLEFORMAT);
  const guint kind = tag == SAMPLEFORMAT_VOID ? SAMPLEFORMAT_UINT : tag;
  const guint bits = page->bits = get_short (file, TIFFTAG_BITSPERSAMPLE);
  const guint widened =
      kind == SAMPLEFORMAT_UINT && bits < 16 ? (bits + 7) / 8 * 8 : bits;

  for (page->format = XC_FORMAT_U8; page->format < XC_N_FORMATS; page->format++)
    if (kind != 0 && xcorr_tiff_sample_format (page->format) == kind &&
        8 * xc_format_size (page->format) == widened)
      return TRUE;
  return xcorr_file_fail (error,
      "%s has samples of %u bits in the SampleFormat %u, but only unsigned "
      "ones of up to 16 bits, integers of 8 to 64, floats of 16 to 64 and "
      "their usual complex pairs can be read",
      file->disk_file->name, bits, kind);
}

static gboolean
prepare_decoder (XcorrTiffFile *file, GError **error)
{
  const guint compression = get_short (file, TIFFTAG_COMPRESSION);
  const gchar *name = file->disk_file->name;
  guint16 across = 1;
  guint16 down = 1;

  if (!TIFFIsCODECConfigured (compression))
    return xcorr_file_fail (error,
        "%s has the compression %u, which libtiff lacks here; save it with LZW "
        "or Deflate",
        name, compression);
  if (get_long (file, TIFFTAG_IMAGEDEPTH) > 1)
    return xcorr_file_fail (error,
        "%s has a page with a depth of %u; save it with a page for each image",
        name, get_long (file, TIFFTAG_IMAGEDEPTH));
  if (get_short (file, TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_YCBCR)
    return TRUE;
  if (compression == COMPRESSION_JPEG &&
      get_short (file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG)
    TIFFSetField (file->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  else
    TIFFGetFieldDefaulted (
        file->tiff, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
  return across * down == 1 ||
      xcorr_file_fail (error,
          "%s has colours that are subsampled %ux%u; save it as RGB or grey",
          name, down, across);
}

static gboolean
measure (XcorrTiffFile *file, XcorrTiffPage *page, GError **error)
{
  const gboolean is_tiled = TIFFIsTiled (file->tiff);
  const guint n_samples = get_short (file, TIFFTAG_SAMPLESPERPIXEL);
  const gboolean is_planar =
      get_short (file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;

  page->width = get_long (file, TIFFTAG_IMAGEWIDTH);
  page->height = get_long (file, TIFFTAG_IMAGELENGTH);
  page->n_planes = is_planar ? n_samples : 1;
  page->n_samples = is_planar ? 1 : n_samples;
  page->block_width =
      is_tiled ? get_long (file, TIFFTAG_TILEWIDTH) : page->width;
  page->block_height = is_tiled
      ? get_long (file, TIFFTAG_TILELENGTH)
      : MIN (get_long (file, TIFFTAG_ROWSPERSTRIP), page->height);
  page->row_bytes =
      ((guint64) page->block_width * page->n_samples * page->bits + 7) / 8;
  page->is_plain = get_short (file, TIFFTAG_COMPRESSION) == COMPRESSION_NONE &&
      get_short (file, TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB &&
      page->bits == 8 * xc_format_size (page->format);
  if (!xcorr_tiff_file_check (file,
          page->width > 0 && page->height > 0 && page->row_bytes > 0 &&
              page->block_height > 0,
          error))
    return FALSE;

  const guint64 limit = page->is_plain ? XCORR_FILE_MAX_BYTES : MAX_BLOCK_BYTES;
  page->n_across = (page->width - 1) / page->block_width + 1;
  page->n_down = (page->height - 1) / page->block_height + 1;
  return page->row_bytes <= limit / page->block_height ||
      xcorr_file_fail (error,
          "%s has strips or tiles of %ux%u, but one may take at most "
          "%" G_GUINT64_FORMAT " bytes; save it with smaller ones",
          file->disk_file->name, page->block_height, page->block_width, limit);
}

/* libtiff shortens an uncompressed strip to fit the file, so its size comes
 * from the shape. A block without bytes was left out on purpose. */
static gboolean
check_blocks (XcorrTiffFile *file, XcorrTiffPage *page, GError **error)
{
  const gboolean is_tiled = TIFFIsTiled (file->tiff);
  const guint32 n_blocks = is_tiled ? TIFFNumberOfTiles (file->tiff)
                                    : TIFFNumberOfStrips (file->tiff);
  guint64 end = 0;

  page->n_absent = 0;
  for (guint32 i = 0; i < n_blocks; i++) {
    const guint64 offset = TIFFGetStrileOffset (file->tiff, i);
    const guint32 top = is_tiled ? 0 : i % page->n_down * page->block_height;
    const guint64 plain_bytes =
        page->row_bytes * MIN (page->block_height, page->height - top);
    const guint64 size = TIFFGetStrileByteCount (file->tiff, i);

    if (page->is_plain && n_blocks > 1 && size > 0 && size < plain_bytes)
      return xcorr_file_fail (error,
          "strip or tile %u of %s needs %" G_GUINT64_FORMAT
          " bytes, and has %" G_GUINT64_FORMAT,
          i, file->disk_file->name, plain_bytes, size);
    page->n_absent += size == 0;
    if (offset > 0)
      end = MAX (end,
          MIN (offset, G_MAXINT64) +
              (page->is_plain ? plain_bytes : MIN (size, G_MAXINT64)));
  }
  return xcorr_disk_file_check_reaches (file->disk_file, end, error);
}

gboolean
xcorr_tiff_file_describe (
    XcorrTiffFile *file, XcorrTiffPage *page, GError **error)
{
  return find_format (file, page, error) && prepare_decoder (file, error) &&
      measure (file, page, error) && check_blocks (file, page, error);
}
