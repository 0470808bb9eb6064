#include "elements/gdal/scope.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <errno.h>
#include <string.h>

#include "plugin/error.h"

#define BYPASS_CACHE "GDAL_ONE_BIG_READ"

static const gchar *const settings[][2] = {
  { BYPASS_CACHE, "NO" },
  /* GDAL's check lets half a file pass, and names no sizes. Ours follows. */
  { "RAW_CHECK_FILE_SIZE", "NO" },
  /* Or the rest of a short JPEG file is grey. */
  { "GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE" },
};

static void CPL_STDCALL
collect (CPLErr level, CPLErrorNum number, const char *message)
{
  const gint code = errno;
  XcorrGdalScope *scope = CPLGetErrorHandlerUserData ();

  if (level == CE_Warning && scope->warning == NULL)
    scope->warning = g_strdup (message);
  if (level < CE_Failure)
    return;
  if (scope->failure == NULL)
    scope->failure = g_strdup (message);
  if (code == ENOSPC || code == EDQUOT || code == EFBIG)
    scope->system_error = code;
}

static sigset_t
size_signal (void)
{
  sigset_t signals;

  sigemptyset (&signals);
  sigaddset (&signals, SIGXFSZ);
  return signals;
}

/* A write past the limit on file size raises a signal in the writing thread,
 * which would end the process if the scope did not hold it back. */
static gboolean
take_size_signal (void)
{
  const sigset_t signals = size_signal ();

  return sigtimedwait (&signals, NULL, &(struct timespec){ 0 }) == SIGXFSZ;
}

void
xcorr_gdal_scope_begin (XcorrGdalScope *scope)
{
  static gsize has_drivers;
  const sigset_t signals = size_signal ();

  *scope =
      (XcorrGdalScope){ .old_settings = CPLGetThreadLocalConfigOptions () };
  pthread_sigmask (SIG_BLOCK, &signals, &scope->old_signals);
  /* GDAL compares names through toupper(), which leaves a Turkish i alone. */
  scope->old_locale = uselocale (newlocale (LC_ALL_MASK, "C", NULL));
  CPLPushErrorHandlerEx (CPLQuietErrorHandler, NULL);
  if (g_once_init_enter (&has_drivers)) {
    GDALAllRegister ();
    g_once_init_leave (&has_drivers, 1);
  }
  CPLPopErrorHandler ();

  CPLPushErrorHandlerEx (collect, scope);
  for (gsize i = 0; i < G_N_ELEMENTS (settings); i++)
    CPLSetThreadLocalConfigOption (settings[i][0], settings[i][1]);
  errno = 0;
}

void
xcorr_gdal_scope_end (XcorrGdalScope *scope)
{
  CPLSetThreadLocalConfigOptions ((const char *const *) scope->old_settings);
  CSLDestroy (scope->old_settings);
  CPLPopErrorHandler ();
  take_size_signal ();
  pthread_sigmask (SIG_SETMASK, &scope->old_signals, NULL);

  locale_t own = uselocale (scope->old_locale);
  if (own != scope->old_locale)
    freelocale (own);
  g_free (scope->failure);
  g_free (scope->warning);
}

void
xcorr_gdal_scope_bypass_cache (XcorrGdalScope *scope)
{
  CPLSetThreadLocalConfigOption (BYPASS_CACHE, "YES");
}

gboolean
xcorr_gdal_scope_check (XcorrGdalScope *scope, gboolean is_ok,
    const gchar *verb, const gchar *name, GError **error)
{
  const gint code = take_size_signal () ? EFBIG : scope->system_error;
  const gchar *reason = code != 0 ? g_strerror (code) : scope->failure;

  if (is_ok && reason == NULL)
    return TRUE;
  if (reason == NULL)
    reason = scope->warning != NULL ? scope->warning : "GDAL gave no reason";
  g_set_error (error, G_FILE_ERROR,
      g_file_error_from_errno (code != 0 ? code : EIO), "cannot %s %s: %s",
      verb, name, reason);
  return FALSE;
}

gchar *
xcorr_gdal_local_path (const gchar *path, GError **error)
{
  if (!g_path_is_absolute (path))
    return g_strconcat ("./", path, NULL);
  if (!g_str_has_prefix (path, "/vsi"))
    return g_strdup (path);
  GST_XCORR_BAD_SETTINGS (error,
      "location=%s is in one of GDAL's virtual file systems, but it must be a "
      "local path",
      path);
  return NULL;
}

gboolean
xcorr_gdal_takes_for_pattern (const gchar *path)
{
  const gchar *const drivers[] = { "HDF5", "BAG", NULL };

  if (strchr (path, '%') == NULL || strchr (path, '0') == NULL)
    return FALSE;

  GDALDriverH driver = GDALIdentifyDriverEx (path, GDAL_OF_RASTER, NULL, NULL);
  return driver != NULL &&
      g_strv_contains (drivers, GDALGetDriverShortName (driver));
}

GDALDatasetH
xcorr_gdal_try_open (const gchar *path, const gchar *driver)
{
  const gchar *const drivers[] = { driver, NULL };
  XCORR_GDAL_SCOPE (scope);

  /* Opening a pipe would wait for a writer. */
  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR) ||
      xcorr_gdal_takes_for_pattern (path))
    return NULL;
  return GDALOpenEx (
      path, GDAL_OF_RASTER, driver != NULL ? drivers : NULL, NULL, NULL);
}

gboolean
xcorr_gdal_has_driver (GDALDatasetH dataset, const gchar *driver)
{
  GDALDriverH own = GDALGetDatasetDriver (dataset);

  return own != NULL && g_str_equal (GDALGetDriverShortName (own), driver);
}

gboolean
xcorr_gdal_empty_cache (GDALDatasetH dataset)
{
  gboolean is_ok = TRUE;

  for (gint band = 1; band <= GDALGetRasterCount (dataset); band++)
    is_ok &=
        GDALFlushRasterCache (GDALGetRasterBand (dataset, band)) == CE_None;
  return is_ok;
}
