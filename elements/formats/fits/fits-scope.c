#include "elements/formats/fits/fits-scope.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/fits/fits-encoding.h"
#include "elements/formats/fits/fits-headers.h"

G_LOCK_DEFINE_STATIC (cfitsio);
/* Of the thread that has the lock. */
static locale_t outer_locale, scope_locale;

/* CFITSIO notes the decimal mark once, at the first fraction that it reads in a
 * process, and then fails on all of them if the locale has another. */
static gboolean
can_read_fractions (void)
{
  static const gchar *const cards[] = { "SIMPLE  = T", "BITPIX  = 8",
    "NAXIS   = 0", "HALF    = 0.5", "END" };
  gchar header[XCORR_FITS_BLOCK_BYTES];
  gpointer start = header;
  gsize size = sizeof header;
  fitsfile *fits = NULL;
  gdouble half = 0;
  gint status = 0;

  memset (header, ' ', sizeof header);
  for (gsize i = 0; i < G_N_ELEMENTS (cards); i++)
    memcpy (header + i * XCORR_FITS_CARD_BYTES, cards[i], strlen (cards[i]));
  fits_open_memfile (&fits, "probe", READONLY, &start, &size, 0, NULL, &status);
  fits_read_key (fits, TDOUBLE, "HALF", &half, NULL, &status);
  if (fits != NULL)
    fits_close_file (fits, &(gint){ 0 });
  return status == 0;
}

/* CFITSIO compares names through toupper(), which leaves a Turkish i alone. The
 * decimal mark stays if it can, since the application may use CFITSIO too. */
static void
enter_locale (void)
{
  const gboolean keeps_mark =
      *nl_langinfo (RADIXCHAR) == '.' || can_read_fractions ();

  outer_locale = uselocale (NULL);
  locale_t copy = duplocale (outer_locale);
  scope_locale =
      newlocale (LC_CTYPE_MASK | (keeps_mark ? 0 : LC_NUMERIC_MASK), "C", copy);
  if (scope_locale == NULL && copy != NULL)
    freelocale (copy);
  uselocale (scope_locale);
}

void
xcorr_fits_scope_begin (void)
{
  G_LOCK (cfitsio);
  fits_write_errmark ();
  enter_locale ();
}

void
xcorr_fits_scope_end (void)
{
  uselocale (outer_locale);
  g_clear_pointer (&scope_locale, freelocale);
  fits_clear_errmark ();
  G_UNLOCK (cfitsio);
}

/* From a damaged header, CFITSIO may work out another place for the next one
 * than the standard does. So each is checked where CFITSIO will look for it. */
static gboolean
check_extensions (fitsfile *fits, XcorrDiskFile *file, GError **error)
{
  for (gint status = 0; status == 0; fits_movrel_hdu (fits, 1, NULL, &status)) {
    LONGLONG start = 0, end = 0;

    fits_get_hduaddrll (fits, &start, NULL, &end, &status);
    if (status != 0 || (guint64) end >= file->size)
      break;
    if (end <= start)
      return xcorr_file_fail (error,
          "a header of %s gives its data an impossible size, so the file is "
          "damaged",
          file->name);
    if (!xcorr_fits_check_header_at (file, (guint64) end, error))
      return FALSE;
  }
  return TRUE;
}

fitsfile *
xcorr_fits_open_literally (
    XcorrDiskFile *file, const gchar *path, gint *status, GError **error)
{
  /* Even this call gives a meaning to leading blanks and tildes. */
  g_autofree gchar *literal =
      g_strconcat (g_path_is_absolute (path) ? "" : "./", path, NULL);
  fitsfile *fits = NULL;

  if (xcorr_fits_check_headers (file, error))
    fits_open_diskfile (&fits, literal, READONLY, status);
  if (fits == NULL)
    return NULL;
  if (!check_extensions (fits, file, error)) {
    fits_close_file (fits, &(gint){ 0 });
    return NULL;
  }
  fits_movabs_hdu (fits, 1, NULL, status);
  return fits;
}

gboolean
xcorr_fits_check_status (gint status, const gchar *path, GError **error)
{
  gchar reason[FLEN_STATUS];

  fits_get_errstatus (status, reason);
  return status == 0 ||
      xcorr_file_fail (error,
          "cannot read %s as FITS: %s (CFITSIO's status %d)", path, reason,
          status);
}
