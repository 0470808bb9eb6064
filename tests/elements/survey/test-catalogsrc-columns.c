/* catalogsrc's columns, expressions and checks, on small text files. */
#include <math.h>

#include "kernels/runtime/format.h"
#include "tests/support/launch.h"
#include "tests/support/suite.h"

#define SURVEY "id,RA,Dec,Z,W_FKP,flag\na,10,-5,0.25,2,0\nb,20,5,0.5,3,6\n"
#define MASKED "x x.mask\n1 False\n2 True\n"
#define SAVED "# gst-xcorr table, format 1\n# rows: 2\n# x y z\n"
#define HALF_TURN "3.141592653589793"
#define WITH_NAN "ra dec z flag\n1 2 0.5 0\n3 95 nan 1\n"
#define IPAC "|ra |dec|z  |name |\n|int|int|int|char |\n"
#define IPAC_NULLS \
  IPAC "|deg|deg|   |     |\n|-9 |-9 |9.0|null |\n 1   2   9\n 3   4   5\n"
#define MRT(third, rows) \
  "1 I1 deg ra\n3 I1 deg dec\n5 I1 " third "\n-----\n" rows
#define SIGNED_MRT \
  "1 I1 deg ra\n2 A1 --- DE- Sign\n3-4 I2 deg DEd\n5-6 I2 arcmin DEm\n" \
  "7-9 I3 arcsec DEs\n10 I1 arcsec Diam\n-----\n1-00152257\n2+13300007\n"

/* Returns: (transfer full): such as "x 1 4; y 2 5". */
static gchar *
describe (const TestRun *run)
{
  const GstXcorrInfo *info = &run->stream->info;
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < info->n_planes; i++) {
    g_autoptr (GBytes) plane = test_run_plane (run, info->planes[i].name);
    gconstpointer data = g_bytes_get_data (plane, NULL);
    gchar number[G_ASCII_DTOSTR_BUF_SIZE];

    g_string_append_printf (text, "%s%s", i ? "; " : "", info->planes[i].name);
    for (gsize row = 0; row < gst_xcorr_info_length (info); row++)
      g_string_append_printf (text, " %s",
          g_ascii_dtostr (number, sizeof number,
              info->planes[i].format == XC_FORMAT_I32
                  ? ((const gint32 *) data)[row]
                  : ((const gdouble *) data)[row]));
  }
  return g_string_free (text, FALSE);
}

typedef struct {
  const gchar *file;
  const gchar *settings;
  const gchar *expected;
} Case;

static const Case readings[] = {
  { "1 2 3\n4 5 6\n", "", "x 1 4; y 2 5; z 3 6" },
  { "# made today\n1 2 3 4\n", "", "x 1; y 2; z 3; w 4" },
  { "1 2 3 4\n", "columns=region=col4", "x 1; y 2; z 3; region 4" },
  { "1 2 3 n/a 5 6\n", "columns=\"y, X,z,-,w\"", "x 2; y 1; z 3; w 5" },
  { "1 2 3 -4\n", "columns=ra,dec,z,region where=z>2",
      "ra 1; dec 2; redshift 3; region -4" },
  { "0.5 1 0\n",
      "columns=\"redshift=col1,dec=asin(col2)*180/pi,ra=max(col3,7)\"",
      "ra 7; dec 90; redshift 0.5" },
  { "1 2\n3 4\n", "columns=x=2*col1,w where=x>3 weight=w+x", "x 6; w 10" },
  { SURVEY, "", "ra 10 20; dec -5 5; redshift 0.25 0.5" },
  { SURVEY, "columns=w=w_fkp max-rows=1", "ra 10; dec -5; redshift 0.25; w 2" },
  { SURVEY, "columns=ra=ra,dec=DEC weight=\"W_FKP*(flag+1)\" where=\"flag&2\"",
      "ra 20; dec 5; w 21" },
  { "Z z\n1 2\n", "columns=x=z,y=Z", "x 2; y 1" },
  { "Höhe;a b\n1,5;2\n", "columns=\"x=HÖHE*2,y=A B\"", "x 3; y 2" },
  { "#z  y x weight\n# from a run\n1 2 3 4\n", "", "x 3; y 2; z 1; w 4" },
  { "# columns: ra, dec, cz\n1 2 3\n", "", "ra 1; dec 2; cz 3" },
  { "# ra (h) dec [deg] z\n1 2 3\n", "", "ra 15; dec 2; redshift 3" },
  { "My three galaxies\nra dec cz\nh deg km/s\n1 2 3\n", "",
      "ra 15; dec 2; cz 3" },
  { ",ra,dec,cz,z\n0,1,2,3,4\n", "", "ra 1; dec 2; redshift 4" },
  { "x y z ra dec redshift\n1 2 3 4 5 6\n", "", "ra 4; dec 5; redshift 6" },
  { "n ok x\n\"a b\" True 1\nc#d False 2\n", "columns=x=x where=ok", "x 1" },
  { "NGC 12\t1\t2\n", "columns=-,x,y", "x 1; y 2" },
  { "at\tx\n12 30 45.6\t1\n", "columns=-,x", "x 1" },
  { "x,y,z,w\n1,2,3,\n", "weight=5", "x 1; y 2; z 3; w 5" },
  { WITH_NAN, "where=\"z>0 && flag==0\"", "ra 1; dec 2; redshift 0.5" },
  { WITH_NAN, "where=\"isfinite(z)\"", "ra 1; dec 2; redshift 0.5" },
  { "1 2 3\n4 5\n", "max-rows=1", "x 1; y 2; z 3" },
  { ",0,1,2\n0,4,5,6\n", "columns=-,x,y,z", "x 4; y 5; z 6" },
  { "0 1 2\n4 5 6\n", "", "x 0 4; y 1 5; z 2 6" },
  { "x,y\n0,1\n4.5,5.5\n", "columns=x,y", "x 0 4.5; y 1 5.5" },
  { "ra(hr) dec(mas) cz(m/s)\n1 7200000 3000\n", "", "ra 15; dec 2; cz 3" },
  { "RA (decimal hours),Dec (deg),z\n1,2,3\n", "", "ra 15; dec 2; redshift 3" },
  { "RA (J2000) (rad);Dec (rad, J2000)\n" HALF_TURN ";0\n", "",
      "ra 180; dec 0" },
  { "# ra dec z\n# h = 0.7, Omega_m = 0.3\n1 2 3\n", "",
      "ra 1; dec 2; redshift 3" },
  { "# ra dec z\n# h = 1\n1 2 3\n", "", "ra 1; dec 2; redshift 3" },
  { "# ra dec z\n# H alpha emitters\n1 2 3\n", "", "ra 1; dec 2; redshift 3" },
  { "# ra dec z\n# (within 2 arcsec)\n1 2 3\n", "", "ra 1; dec 2; redshift 3" },
  { "# ra dec size\n# arcsec\n1 2 3\n", "", "ra 1; dec 2" },
  { "# ra dec\n# after 3 hours of it\n1 2\n", "", "ra 1; dec 2" },
  { "# ra dec m\n# ------\n# h deg mag\n1 2 3\n", "", "ra 15; dec 2" },
  { "ra dec\n[1] [2]\n1 2\n", "", "ra 1; dec 2" },
  { "ra,dec\nh,deg\n1,2\nra,dec\nh,deg\n3,4\n", "", "ra 15 45; dec 2 4" },
  { "# ra dec z\n1 2 3\n# ra and dec\n4 5 6\n", "",
      "ra 1 4; dec 2 5; redshift 3 6" },
  { "|  name|ra|m|dec|\n  NGC 1  1   2\n    M 3  3 9 4\n", "",
      "ra 1 3; dec 2 4" },
  { "1- 5 A5 --- name\n7 I1 deg ra\n8 I1 deg dec\n10 I1 --- m\n-----\nNGC 1 "
    "12\nM 3   34 9\n",
      "", "ra 1 3; dec 2 4" },
  { "\"x\" \"y\" \"z\"\n\"1\" 1 2 3\n\"2\" 4 5 6\n", "",
      "x 1 4; y 2 5; z 3 6" },
  { "x y z\n1 1.5 2.5 3\n2 4.5 5.5 6\n", "", "x 1.5 4.5; y 2.5 5.5; z 3 6" },
  { "x,y,z\n10.5,3.5,0.5", "", "x 10.5; y 3.5; z 0.5" },
  { "# ra dec size (arcsec)\n1 2 3\n", "", "ra 1; dec 2" },
  { "# ra dec z\n# [h] [deg] [-]\n1 2 3\n", "", "ra 15; dec 2; redshift 3" },
  { "# ra dec z\n# from a run\n1 2 3\n", "", "ra 1; dec 2; redshift 3" },
  { "ra(gon) dec\n1 2\n", "columns=ra=ra*9,dec=dec", "ra 9; dec 2" },
  { "\\a = 1\n|  dec|   ra|\n| real| real|\n|  deg|    h|\n| null| null|\n     "
    "2     1\n",
      "", "ra 15; dec 2" },
  { " Bytes Format Units Label\n 1- 3 F3.1 h RA Where\n 5 I1 deg "
    "Dec\n--------\n1.0 2\n2.0 3\n3.0 4\n",
      "max-rows=1", "ra 15; dec 2" },
  { "#  1 FLUX_APER Fluxes [count]\n#  3 ALPHA_J2000 Right ascension [h]\n#  4 "
    "DELTA_J2000 Declination [deg]\n7 8 1 2\n",
      "", "ra 15; dec 2" },
  { " z y x\n7 1.5 2.5 3.5\n", "", "x 3.5; y 2.5; z 1.5" },
  { "\"x\",\"y\",\"z\"\n\"a\",1,2,3\n", "", "x 1; y 2; z 3" },
  { "'z','y','x'\n1,2,3\n", "", "x 3; y 2; z 1" },
  { "\ufeffx,y,z\n1,2,3\n\ufeffx,y,z\n4,5,6\n", "", "x 1 4; y 2 5; z 3 6" },
  { "Mock catalogue 7\n1 2 3\n4 5 6\n", "", "x 1 4; y 2 5; z 3 6" },
  { "2\n1 2 3\n4 5 6\n", "", "x 1 4; y 2 5; z 3 6" },
  { SAVED "1 2 3\n", "max-rows=1", "x 1; y 2; z 3" },
  { "x,y,z\n1,2,3\n4,5,6", "", "x 1 4; y 2 5; z 3 6" },
  { "x,y,z\n1,2,3\n#4,5,6\n", "", "x 1; y 2; z 3" },
  { "x;y;z\n1.500;0.250;3\n", "", "x 1.5; y 0.25; z 3" },
  { MASKED, "columns=x=x where=\"isfinite(x)\"", "x 1" },
  { "p[0] p.mask[0]\n1 1\n2 0\n", "columns=x=p[0] where=\"isfinite(x)\"",
      "x 2" },
  { IPAC_NULLS, "where=\"isfinite(z)\"", "ra 3; dec 4; redshift 5" },
  { MRT ("--- z [0/8]?=9 Redshift", "1 2 9\n3 4 5\n"), "where=\"isfinite(z)\"",
      "ra 3; dec 4; redshift 5" },
  { "|name|ra|m|dec|\n Mé 1 1    2\n", "", "ra 1; dec 2" },
  { "|name|ra|m|dec|\n M\xe9 1 1    2\n", "", "ra 1; dec 2" },
  { "|name|ra|m|dec|\n éé 12    34\n", "", "ra 12; dec 34" },
  { "|x|y|z|\n10.5\t20.5 30.5\n", "", "x 10.5; y 20.5; z 30.5" },
  { SIGNED_MRT, "columns=ra=ra,dec=DEd+DEm/60+DEs/3600,w=Diam",
      "ra 1 2; dec -0.3125 13.5; w 7 7" },
  { "1 I1 deg ra\n2 A1 --- DE-\n3-5 F3.1 deg DEdeg\n-----\n1-2.5\n3 4.5\n", "",
      "ra 1 3; dec -2.5 4.5" },
  { "\\RowsRetrieved = 1\n" IPAC " 1   2   3\n", "",
      "ra 1; dec 2; redshift 3" },
  { "# ra dec z\n# hr deg 1\n1 2 3\n", "", "ra 15; dec 2; redshift 3" },
  { "# ra dec z\n# arcmin arcmin 1\n60 120 3\n", "",
      "ra 1; dec 2; redshift 3" },
  { "# ra dec\n# 1 arcsec\n1 2\n", "", "ra 1; dec 2" },
  { "# units: rad rad none\n# ra dec z\n" HALF_TURN " 0 3\n", "",
      "ra 180; dec 0; redshift 3" },
  { "# hr deg -\n# ra dec z\n1 2 3\n", "", "ra 15; dec 2; redshift 3" },
  { "# sizes in arcsec\n# ra dec rad\n1 2 3\n", "", "ra 1; dec 2" },
  { MRT ("[km/s] cz", "1 2 3\n"), "columns=ra=ra,dec=dec,cz=10^cz",
      "ra 1; dec 2; cz 1000" },
};

static const gchar *const remarks[] = { "Units: rad", "ra and dec in rad",
  "ra and dec in radian", "ra in hr", "hr deg mag", "hh.hh deg -",
  "ra and dec in arcmin" };

GST_START_TEST (a_remark_on_units_draws_a_warning)
{
  g_autofree gchar *text =
      g_strdup_printf ("# %s\n# ra dec z\n1 2 3\n", remarks[__i__]);

  test_write_file ("in", text, -1);

  g_autoptr (TestRun) run =
      test_launch ("catalogsrc location=in ! fakesink name=out");
  test_assert_mentions (run->warnings->str, "taken for degrees");
}
GST_END_TEST

static const Case guesses[] = {
  { "# ra dec z (radians)\n" HALF_TURN " 0 3\n", "",
      "ra 180; dec 0; redshift 3" },
  { "# z dec ra\n# (arcmin) (hours)\n3 120 1\n", "",
      "ra 15; dec 2; redshift 3" },
};

GST_START_TEST (units_without_a_column_go_to_ra_and_dec)
{
  test_write_file ("in", guesses[__i__].file, -1);

  g_autoptr (TestRun) run =
      test_launch ("catalogsrc location=in ! fakesink name=out");
  g_autofree gchar *actual = describe (run);
  assert_equals_string (actual, guesses[__i__].expected);
  test_assert_mentions (run->warnings->str, "without a column");
}
GST_END_TEST

GST_START_TEST (columns_get_their_roles)
{
  test_write_file ("in", readings[__i__].file, -1);

  g_autoptr (TestRun) run =
      test_launch ("catalogsrc location=in %s ! fakesink name=out",
          readings[__i__].settings);
  g_autofree gchar *actual = describe (run);
  assert_equals_string (actual, readings[__i__].expected);
  assert_equals_string (run->warnings->str, "");
}
GST_END_TEST

static const Case refusals[] = {
  { "1 2 3 4 5\n", "", "only 3 or 4 are taken for x y z w" },
  { "# RA and Dec in degrees, then cz\n1 2 3\n", "", "speaks of columns" },
  { "lon lat v\n1 2 3\n", "", "It has the columns lon, lat, v. Give" },
  { "x y z ra dec\n1 2 3 4 5\n", "", "z may go with x and y" },
  { "x y z w W\n1 2 3 4 5\n", "", "several are called w" },
  { "1 2 3\n", "columns=x,y,z,w", "puts w in column 4, but in has only 3" },
  { "1 2 3\n", "columns=x,y,x", "the role x twice" },
  { "1 2 3\n", "columns=x,y,depth", "\"depth\" in columns is not a role" },
  { SURVEY, "columns=ra=alpha",
      "no column called alpha; it has the columns id" },
  { SURVEY, "columns=x=id", "row 1 (line 2): column 1 (id) holds \"a\"" },
  { SURVEY, "where=z>1", "where=z>1 keeps none of the 2 rows of in" },
  { SURVEY, "where=\"flag=0\"", "at \"=0\": write == to compare" },
  { SURVEY, "where=0.3<z<0.7", "join comparisons with &&" },
  { SURVEY, "where=z>0,3", "write decimals with a point" },
  { SURVEY, "weight=\"z z\"", "at \"z\": a value or an operator is missing" },
  { SURVEY, "weight=z*", "missing" },
  { SURVEY, "weight=\"(z\"", "a bracket is not closed" },
  { SURVEY, "weight=\"root(z)\"", "root is not a function" },
  { SURVEY, "weight=1/flag", "column 6 (flag) holds \"0\", so 1/flag is inf" },
  { SURVEY, "columns=region=z", "region needs a whole number" },
  { WITH_NAN, "", "in, row 2 (line 3): column 2 (dec) holds \"95\", but dec" },
  { WITH_NAN, "where=z>0", "row 2 (line 3): column 3 (z) holds \"nan\", so" },
  { WITH_NAN, "where=\"!(z>0)\"", "where cannot decide" },
  { WITH_NAN, "columns=\"x=max(z,0)\"", "is nan" },
  { "ra dec z\n1 2 -0.1\n1 99 0\n", "", "row 1 (line 2): column 3 (z)" },
  { "1 2 3\n# so\n4 5\n", "", "in, row 2 (line 3): column 3 is missing" },
  { "1 2 3 4\n1 2 3 4 5\n", "columns=x,y,z", "column 5 is one too many" },
  { "x y z\n1 2\n1 2 3\n4 5 6\n", "",
      "row 1 (line 2): column 3 is missing: this row ends at column 2, but "
      "that on line 3 at column 3" },
  { "1 2 3 4\n1 2 3\n4 5 6\n", "", "row 1 (line 1): column 4 is one too many" },
  { "# 2 DELTA_J2000 Declination\n1 2 3\n", "", "speaks of columns" },
  { "x,y,z\n", "", "in has no rows of numbers" },
  { "x,y,z\n1,2,3\n#DIV/0!,2,3\n", "", "row 2 (line 3): column 1 (x) holds" },
  { "x,y,z\n#REF!,#REF!,#REF!\n1,2,3\n", "", "row 1 (line 2): column 1 (x)" },
  { "x y z\n**** **** ****\n1 2 3\n", "", "row 1 (line 2): column 1 (x)" },
  { ",0,1,2\n0,4,5,6\n", "", "the first is an index" },
  { ",0,1\n0,4,5\n1,nan,5\n", "columns=-,x,y", "row 2 (line 3)" },
  { "name ra dec\nA 1.5 2.5 3.5\nB 4.5 5.5 6.5\n", "", "speaks of columns" },
  { "id ra dec\n1 1.5 2.5 3.5\n2 4.5 5.5 6.5\n", "", "speaks of columns" },
  { "# ra dec\n1 2\n# dec ra\n3 4\n", "",
      "(line 3): this header gives the columns another order" },
  { "# ra dec\n1 2\n# ra[rad] dec[rad]\n3 1\n", "", "or other units" },
  { "ra(gon) dec\n1 2\n", "", "gives ra the unit \"gon\"" },
  { "ra dec cz[deg]\n1 2 3\n", "", "give the factor to km/s in columns" },
  { "x y z\n1.5 2.5 3.5 4.5\n", "", "speaks of columns" },
  { "# z y x in Mpc/h\n1 2 3\n", "", "speaks of columns" },
  { SAVED "1 2 3\n", "", "in has 1 rows, but line 2 says 2" },
  { SAVED "1 2 3\n4 5 6", "", "in is cut off: its last line has no end" },
  { "x;y;z\n1,5;2,5;12.500\n", "", "\"12.500\" (use one decimal mark" },
  { MASKED, "columns=x=x", "row 2 (line 3): column 1 (x) is masked" },
  { SURVEY, "where=flag==39627835576420141", "from 2^53 up are not exact" },
  { SURVEY, "where=~flag", "write ! to negate" },
  { IPAC_NULLS, "", "(z) holds \"9\" (the header's mark for a missing value)" },
  { "|ra|dec|z|m|name    |\n 1  2     7 Boötes I\n", "",
      "(z) holds an empty cell" },
  { "|ra|dec|z|m|name|\n 1  2     7 Bootes I\n", "", "not at the places" },
  { "\\RowsRetrieved = 5\n" IPAC " 1   2   3\n", "",
      "in has 1 rows, but line 1 says 5" },
  { "|ra |dec|cz  |\n|int|int|int |\n|   |   |Mm/s|\n 1   2   3\n", "",
      "the unit \"Mm/s\"" },
  { "# ra dec cz\n# deg deg Mm/s\n1 2 3\n", "", "the unit \"Mm/s\"" },
  { "# ra dec cz[1000km/s]\n1 2 3\n", "", "the unit \"1000km/s\"" },
  { MRT ("[km/s] cz", "1 2 3\n"), "", "as in cz=10^cz" },
  { MRT ("10-3 z", "1 2 3\n"), "", "gives z the unit \"10-3\"" },
  { "ra dec z[km/s]\n1 2 3\n", "", "gives z the unit \"km/s\"" },
};

GST_START_TEST (a_fault_is_explained)
{
  test_write_file ("in", refusals[__i__].file, -1);
  test_launch_fails (refusals[__i__].expected,
      "catalogsrc location=in %s ! fakesink", refusals[__i__].settings);
}
GST_END_TEST

GST_START_TEST (expressions_give_the_bits_that_c_does)
{
  const gdouble a = 0.7;
  const gdouble b = -3.1;
  const struct {
    const gchar *text;
    gdouble value;
  } sums[] = { { "a*180/pi", a * 180 / G_PI }, { "(a+1e16)-1e16", 0 },
    { "(b+0.1)*3/7", (b + 0.1) * 3 / 7 }, { "-b**2+2^-1", -(b * b) + 0.5 },
    { "a- -b*1.5E+1", a + b * 15 }, { "mod(b,2)", fmod (b, 2) + 2 },
    { "LOG(a)+atan2 (a,b)", log (a) + atan2 (a, b) },
    { "if(a>=0.7 AND b!=0,5,6)", 5 }, { "1||0&&0", 1 }, { "a<b+4", 1 },
    { "(a>0)&(b>0)", 0 }, { "6&3==2", 1 }, { "4|1+1", 6 }, { "5|2&2", 7 },
    { "6&1+1", 2 }, { "0&&0||1", 1 }, { "!a+!0", 1 }, { "!!b*3", 3 },
    { "a<=0.7 or sqrt(b)>0", 1 }, { "isnan(0.5&1)", 1 } };

  test_write_file ("in", "a b\n0.7 -3.1\n", -1);
  for (gsize i = 0; i < G_N_ELEMENTS (sums); i++) {
    g_autoptr (TestRun) run = test_launch (
        "catalogsrc location=in columns=\"x=%s\" ! fakesink name=out",
        sums[i].text);
    g_autoptr (GBytes) plane = test_run_plane (run, "x");
    const gdouble *value = g_bytes_get_data (plane, NULL);

    fail_unless (*value == sums[i].value, "%s is %.17g", sums[i].text, *value);
  }
}
GST_END_TEST

static void
keep_message (GstBus *bus, GstMessage *message, gpointer kept)
{
  gst_message_replace (kept, message);
}

GST_START_TEST (it_says_which_columns_it_took)
{
  g_autoptr (GstElement) pipeline =
      test_parse ("catalogsrc name=source location=in where=flag ! fakesink");
  g_autoptr (GstElement) source =
      gst_bin_get_by_name (GST_BIN (pipeline), "source");
  g_autoptr (GstMessage) message = NULL;
  g_autofree gchar *shown = NULL;
  g_autofree gchar *columns = NULL;

  test_write_file ("in", SURVEY, -1);
  gst_bus_enable_sync_message_emission (GST_ELEMENT_BUS (pipeline));
  g_signal_connect (GST_ELEMENT_BUS (pipeline), "sync-message::info",
      G_CALLBACK (keep_message), &message);
  test_run_free (test_run_pipeline (pipeline, NULL));

  gst_message_parse_info (message, NULL, &shown);
  assert_equals_string (
      shown, "in: 1 of 2 rows, columns ra=RA,dec=Dec,redshift=Z");
  g_object_get (source, "active-columns", &columns, NULL);
  assert_equals_string (columns, "ra=RA,dec=Dec,redshift=Z");
}
GST_END_TEST

static const Case doubts[] = {
  { "z ra dec\n1 2 3\n", "location=in columns=ra,dec,z",
      "ra is column 1 of in, which is called z" },
  { "z y x\n1 2 3\n", "location=plain,in columns=x,y,z",
      "x is column 1 of in, which is called z" },
  { "1 2 3 4 5 6 7 8 9\n1 2 3 4 5 6 7 8 9\n", "location=in columns=x,y",
      "in has only 2 rows, but 9 columns" },
  { "1 2 3.125\n4 5 6.1", "location=in", "in may be cut off" },
  { "# RA in hours\n# ra dec\n1 1\n", "location=in", "speaks of hours" },
  { "# 1 RA (hours)\n# 2 DEC (degrees)\n1 1\n", "location=in",
      "speaks of hours" },
  { "# 1. Dec cut applied\n# 2. RA cut applied\n1 1\n", "location=in",
      "if those lines are remarks" },
  { "n x y z\n#1 1 2 3\na 4 5 6\n", "location=in", "have the cells of a row" },
  { "1 2 3 1e13\n", "location=in", "the fourth is large for a weight" },
  { "\"0\",\"1\",\"2\"\n\"4.5\",\"5.5\",\"6.5\"\n", "location=in",
      "was taken for one" },
  { "0,1,2\n4,5,6\n", "location=in", "was taken for a row" },
  { "n,x,y,z\na,1,2,3\n#1,4,5,6\n", "location=in", "have the cells of a row" },
  { "n,x,y,z\n#0,1,2,3\na,4,5,6\n", "location=in", "have the cells of a row" },
  { "x;y;z\n1.234;2.500;3.100\n12;999;1.001\n", "location=in",
      "may mean 1500" },
  { "# ra dec\n# The angles are in radians\n1 1\n", "location=in",
      "speaks of radians" },
};

GST_START_TEST (a_likely_misreading_gives_a_warning)
{
  test_write_file ("plain", "x y z\n1 2 3\n", -1);
  test_write_file ("in", doubts[__i__].file, -1);

  g_autoptr (TestRun) run =
      test_launch ("catalogsrc %s ! fakesink", doubts[__i__].settings);
  test_assert_mentions (run->warnings->str, doubts[__i__].expected);
}
GST_END_TEST

GST_START_TEST (the_column_numbers_of_pandas_are_not_a_point)
{
  test_write_file ("in", "0,1,2\n4.5,5.5,6.5\n", -1);

  g_autoptr (TestRun) run =
      test_launch ("catalogsrc location=in ! fakesink name=out");
  g_autofree gchar *actual = describe (run);
  assert_equals_string (actual, "x 4.5; y 5.5; z 6.5");
  test_assert_mentions (run->warnings->str, "line 1 of in counts from 0");
}
GST_END_TEST

static const struct {
  const gchar *first_line, *fraction;
  guint step;
  const gchar *advice;
} leads[] = { { "", "", 1, "set columns=-,x,y,z" },
  { "", ".5", 7, "set columns=-,x,y,z" },
  { "30 100.5 0.5 1\n", ".5", 0, "starts with the number of rows under it" } };

GST_START_TEST (an_index_or_a_count_that_is_taken_for_x_gives_a_warning)
{
  g_autoptr (GString) text = g_string_new (leads[__i__].first_line);
  const guint step = leads[__i__].step;

  for (guint i = 1; i <= 30; i++)
    g_string_append_printf (text, "%u%s 500%s 600 700\n", i * step % 31,
        step == 0 ? ".5" : "", leads[__i__].fraction);
  test_write_file ("in", text->str, -1);

  g_autoptr (TestRun) run = test_launch ("catalogsrc location=in ! fakesink");
  test_assert_mentions (run->warnings->str, leads[__i__].advice);
}
GST_END_TEST

static const struct {
  gdouble sides[3];
  const gchar *settings;
  gboolean warns;
} unnamed[] = { { { 360, -90, 0.7 }, "", TRUE },
  { { 200, 60, 20000 }, "", TRUE },
  { { 200, 60, 20000 }, "columns=x,y,z", FALSE }, { { 50, 50, 50 }, "", FALSE },
  { { 1, 1, 1 }, "", FALSE }, { { 300, 300, 1 }, "", FALSE },
  { { 50, 50, 0 }, "", FALSE } };

GST_START_TEST (angles_that_are_taken_for_a_box_give_a_warning)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < 300; i++)
    g_string_append_printf (text, "%f%c",
        unnamed[__i__].sides[i % 3] * g_rand_double (random),
        i % 3 < 2 ? ' ' : '\n');
  test_write_file ("in", text->str, -1);

  g_autoptr (TestRun) run = test_launch (
      "catalogsrc location=in %s ! fakesink", unnamed[__i__].settings);
  if (unnamed[__i__].warns)
    test_assert_mentions (run->warnings->str, "set columns=ra,dec,redshift");
  else
    assert_equals_string (run->warnings->str, "");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, units_without_a_column_go_to_ra_and_dec, guesses);
  TEST_ADD_FOR_EACH (cases, a_remark_on_units_draws_a_warning, remarks);
  TEST_ADD_FOR_EACH (cases, columns_get_their_roles, readings);
  TEST_ADD_FOR_EACH (cases, a_fault_is_explained, refusals);
  tcase_add_test (cases, expressions_give_the_bits_that_c_does);
  tcase_add_test (cases, it_says_which_columns_it_took);
  TEST_ADD_FOR_EACH (cases, a_likely_misreading_gives_a_warning, doubts);
  tcase_add_test (cases, the_column_numbers_of_pandas_are_not_a_point);
  TEST_ADD_FOR_EACH (
      cases, an_index_or_a_count_that_is_taken_for_x_gives_a_warning, leads);
  TEST_ADD_FOR_EACH (
      cases, angles_that_are_taken_for_a_box_give_a_warning, unnamed);
}

TEST_MAIN (add_cases)
