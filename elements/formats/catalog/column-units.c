#include "elements/formats/catalog/column-units.h"

#define FLAGS (G_REGEX_CASELESS | G_REGEX_RAW)
#define REMARKS \
  "\\b([jb]?(1950|2000)(\\.0)?|icrs|fk[45]|decimal|in|helio(centric)?|cmb|" \
  "none|null|unitless|dimensionless)\\b|^\\d+$|[][(),;]"
#define PER_SECOND " ?(/ ?s(ec)?|[ .*]?s(\\^|\\*\\*)?\\{?-1\\}?)"

static const struct {
  const gchar *pattern;
  XcorrUnit unit;
} spellings[] = {
  { "^[-=. ]*$", { XCORR_UNIT_NONE, "" } },
  { "^(d|degs?|degrees?|\xc2\xb0)\\.?$", { XCORR_UNIT_ANGLE, "" } },
  { "^rad(s|ians?)?$", { XCORR_UNIT_ANGLE, "*180/pi" } },
  { "^(h|hrs?|hours?|hour ?angle)$",
      { XCORR_UNIT_ANGLE, XCORR_FACTOR_OF_HOURS } },
  { "^arcmin(utes?)?$", { XCORR_UNIT_ANGLE, "/60" } },
  { "^arcsec(onds?)?$", { XCORR_UNIT_ANGLE, "/3600" } },
  { "^mas$", { XCORR_UNIT_ANGLE, "/3600000" } },
  { "^km(s|" PER_SECOND ")$", { XCORR_UNIT_SPEED, "" } },
  { "^m" PER_SECOND "$", { XCORR_UNIT_SPEED, "/1000" } },
};

XcorrUnit
xcorr_unit_read (const gchar *text)
{
  if (text == NULL)
    return spellings[0].unit;

  g_autoptr (GRegex) remarks = g_regex_new (REMARKS, FLAGS, 0, NULL);
  g_autofree gchar *rest =
      g_regex_replace_literal (remarks, text, -1, 0, "", 0, NULL);

  for (gsize i = 0; rest != NULL && i < G_N_ELEMENTS (spellings); i++)
    if (g_regex_match_simple (
            spellings[i].pattern, g_strstrip (rest), FLAGS, 0))
      return spellings[i].unit;
  return (XcorrUnit){ XCORR_UNIT_OTHER, "" };
}

gboolean
xcorr_unit_is_logarithm (const gchar *text)
{
  return text != NULL &&
      g_regex_match_simple ("^(log(10)?|dex)\\b", text, FLAGS, 0);
}

gboolean
xcorr_unit_is_factor (const gchar *text)
{
  return text != NULL &&
      g_regex_match_simple (
          "^(x? ?10[-+^*]\\W*\\d+\\W*|0\\.0*1|1e[-+]?0*[1-9]\\d*|%)$", text,
          FLAGS, 0);
}
