#include "elements/formats/catalog/expression-parser.h"

#include <math.h>

/* muparser's arithmetic ranks from 5 up, between the last two. */
enum {
  RANK_OR,
  RANK_AND,
  RANK_COMPARISON,
  RANK_BIT_OR,
  RANK_BIT_AND,
  RANK_NOT = 20
};

#define DEFINE_STRICT(name, result) \
  static gdouble name (gdouble a, gdouble b) \
  { \
    return isunordered (a, b) ? NAN : (gdouble) (result); \
  }

DEFINE_STRICT (is_less, a < b)
DEFINE_STRICT (is_at_most, a <= b)
DEFINE_STRICT (is_greater, a > b)
DEFINE_STRICT (is_at_least, a >= b)
DEFINE_STRICT (is_equal, a == b)
DEFINE_STRICT (is_unequal, a != b)
DEFINE_STRICT (smaller, fmin (a, b))
DEFINE_STRICT (larger, fmax (a, b))

static gdouble
negate (gdouble a)
{
  return is_equal (a, 0);
}

static gdouble
negate_second (gdouble unused, gdouble a)
{
  return negate (a);
}

static gdouble
both (gdouble a, gdouble b)
{
  if (a == 0 || b == 0)
    return 0;
  return isunordered (a, b) ? NAN : 1;
}

static gdouble
either (gdouble a, gdouble b)
{
  return negate (both (negate (a), negate (b)));
}

/* A larger integer has lost its low bits on the way to a double. */
static gboolean
has_bits (gdouble a)
{
  return a == floor (a) && fabs (a) < 0x1p53;
}

static gdouble
common_bits (gdouble a, gdouble b)
{
  return has_bits (a) && has_bits (b) ? (gdouble) ((gint64) a & (gint64) b)
                                      : NAN;
}

static gdouble
all_bits (gdouble a, gdouble b)
{
  return has_bits (a) && has_bits (b) ? (gdouble) ((gint64) a | (gint64) b)
                                      : NAN;
}

static gdouble
choose (gdouble condition, gdouble a, gdouble b)
{
  if (isnan (condition))
    return NAN;
  return condition != 0 ? a : b;
}

static gdouble
modulo (gdouble a, gdouble b)
{
  const gdouble rest = fmod (a, b);

  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static gdouble
is_finite (gdouble a)
{
  return isfinite (a) != 0;
}

static gdouble
is_nan (gdouble a)
{
  return isnan (a) != 0;
}

static const struct {
  const gchar *name;
  muFun2_t function;
  gint rank;
} operators[] = { { "or", either, RANK_OR }, { "and", both, RANK_AND },
  { "lt", is_less, RANK_COMPARISON }, { "le", is_at_most, RANK_COMPARISON },
  { "gt", is_greater, RANK_COMPARISON }, { "ge", is_at_least, RANK_COMPARISON },
  { "eq", is_equal, RANK_COMPARISON }, { "ne", is_unequal, RANK_COMPARISON },
  { "bitand", common_bits, RANK_BIT_AND }, { "bitor", all_bits, RANK_BIT_OR } };

static const struct {
  const gchar *name;
  muFun1_t of_one;
  muFun2_t of_two;
} functions[] = { { "abs", fabs, NULL }, { "sqrt", sqrt, NULL },
  { "exp", exp, NULL }, { "ln", log, NULL }, { "log", log, NULL },
  { "log2", log2, NULL }, { "log10", log10, NULL }, { "sin", sin, NULL },
  { "cos", cos, NULL }, { "tan", tan, NULL }, { "asin", asin, NULL },
  { "acos", acos, NULL }, { "atan", atan, NULL }, { "atan2", NULL, atan2 },
  { "sinh", sinh, NULL }, { "cosh", cosh, NULL }, { "tanh", tanh, NULL },
  { "floor", floor, NULL }, { "ceil", ceil, NULL }, { "rint", rint, NULL },
  { "mod", NULL, modulo }, { "min", NULL, smaller }, { "max", NULL, larger },
  { "isfinite", is_finite, NULL }, { "isnan", is_nan, NULL } };

muParserHandle_t
xcorr_expression_parser_new (void)
{
  muParserHandle_t parser = mupCreate (muBASETYPE_FLOAT);

  mupClearFun (parser);
  mupClearConst (parser);
  for (gsize i = 0; i < G_N_ELEMENTS (operators); i++)
    mupDefineOprt (parser, operators[i].name, operators[i].function,
        operators[i].rank, muOPRT_ASCT_LEFT, FALSE);
  for (gsize i = 0; i < G_N_ELEMENTS (functions); i++) {
    if (functions[i].of_one != NULL)
      mupDefineFun1 (parser, functions[i].name, functions[i].of_one, FALSE);
    else
      mupDefineFun2 (parser, functions[i].name, functions[i].of_two, FALSE);
  }
  mupDefineFun3 (parser, "if", choose, FALSE);
  mupDefineOprt (
      parser, "not", negate_second, RANK_NOT, muOPRT_ASCT_RIGHT, FALSE);
  return parser;
}

gchar *
xcorr_expression_parser_list_functions (void)
{
  GString *names = g_string_new (" if ");

  for (gsize i = 0; i < G_N_ELEMENTS (functions); i++)
    g_string_append_printf (names, "%s ", functions[i].name);
  return g_string_free (names, FALSE);
}
