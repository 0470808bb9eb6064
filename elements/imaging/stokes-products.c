#include "elements/imaging/stokes-products.h"

#include "plugin/error.h"

static const gchar *const stokes[] = { "I", "Q", "U", "V" };
static const gchar *const linear[] = { "XX", "YY", "ReXY", "ImXY" };
static const gchar *const circular[] = { "RR", "LL", "ReRL", "ImRL" };

/* Finds the input that holds each of @known, or -1. FALSE if one is left. */
static gboolean
locate (GStrv products, const gchar *const known[4], gint inputs[4])
{
  guint n_found = 0;

  for (gint k = 0; k < 4; k++) {
    inputs[k] = -1;
    for (gint i = 0; products[i] != NULL; i++)
      if (g_str_equal (products[i], known[k]))
        inputs[k] = i;
    n_found += inputs[k] >= 0;
  }
  return n_found == g_strv_length (products);
}

/* Adds an output if all the inputs are there that its @terms need. */
static gboolean
add_output (XcStokesSetup *setup, const gfloat terms[4], const gint inputs[4])
{
  for (gint k = 0; k < 4; k++)
    if (terms[k] != 0 && inputs[k] < 0)
      return FALSE;
  for (gint k = 0; k < 4; k++)
    if (terms[k] != 0)
      setup->plain.terms[setup->n_outputs][inputs[k]] = terms[k];
  setup->n_outputs++;
  return TRUE;
}

gchar *
xcorr_stokes_choose (
    XcStokesSetup *setup, const gchar *products, GError **error)
{
  g_auto (GStrv) names = g_strsplit (products, ":", -1);
  g_autoptr (GString) outputs = g_string_new (NULL);
  XcMueller all = { { { 1 }, { 0, 1 }, { 0, 0, 1 }, { 0, 0, 0, 1 } } };
  gint inputs[4];

  setup->n_inputs = (gint) g_strv_length (names);
  setup->feed_shares[0] = setup->feed_shares[1] = 0.5F;
  if (!locate (names, stokes, inputs)) {
    if (locate (names, circular, inputs)) {
      setup->beam.feeds = XC_FEEDS_CIRCULAR;
    } else if (!locate (names, linear, inputs)) {
      GST_XCORR_BAD_FORMAT (error,
          "the products are %s, but they must be among XX:YY:ReXY:ImXY, "
          "RR:LL:ReRL:ImRL or I:Q:U:V; `feeds` in the caps of voltages names "
          "them",
          products);
      return NULL;
    }
    all = xc_stokes_of_feeds (setup->beam.feeds);
    setup->is_complete =
        inputs[0] == 0 && inputs[1] == 1 && inputs[2] == 2 && inputs[3] == 3;
    /* One feed gives I, if the sky is unpolarised. */
    if ((inputs[0] < 0) != (inputs[1] < 0))
      for (gint k = 0; k < 2; k++)
        all.terms[0][k] = setup->feed_shares[k] = inputs[k] >= 0 ? 1 : 0;
  }

  /* A tile mixes the parameters, and only all four products part them. */
  const gint n_wanted =
      setup->beam.kind == XC_BEAM_MWA && !setup->is_complete ? 1 : 4;
  for (gint i = 0; i < n_wanted; i++)
    if (add_output (setup, all.terms[i], inputs))
      g_string_append_printf (
          outputs, "%s%s", outputs->len > 0 ? ":" : "", stokes[i]);
  if (outputs->len > 0)
    return g_strdup (outputs->str);
  GST_XCORR_BAD_FORMAT (error,
      "the products are %s, but beam=mwa needs XX, YY or I among them",
      products);
  return NULL;
}
