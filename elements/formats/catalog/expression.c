/* The user's text is respelled for muparser, with a variable for each name and
 * each number. That frees names from its rules and numbers from its locale, and
 * keeps it from merging constants, which would change the rounding. */
#include "elements/formats/catalog/expression.h"

#include <string.h>

#include "elements/formats/catalog/expression-parser.h"
#include "elements/formats/file-error.h"
#include "elements/formats/text/decimal.h"

#define MAX_DEPTH 64

struct XcorrExpression {
  GString *respelled;
  GArray *inputs;    /* the variables i0, i1, ... */
  GArray *constants; /* and c0, c1, ... */
};

typedef struct {
  XcorrExpression *expression;
  const gchar *rest;
  XcorrNameLookup lookup;
  gpointer lookup_data;
  GPtrArray *origins; /* in the user's text, of each respelled byte */
  guint depth;
  gboolean has_compared[MAX_DEPTH];
} Speller;

typedef enum {
  PLAIN,
  COMPARISON,
  JUNCTION
} SignKind;

/* Longer ones come first. */
static const struct {
  const gchar *sign;
  const gchar *respelled;
  SignKind kind;
} signs[] = { { "<=", "le", COMPARISON }, { ">=", "ge", COMPARISON },
  { "==", "eq", COMPARISON }, { "!=", "ne", COMPARISON },
  { "<", "lt", COMPARISON }, { ">", "gt", COMPARISON },
  { "&&", "and", JUNCTION }, { "||", "or", JUNCTION }, { ",", ",", JUNCTION },
  { "&", "bitand", PLAIN }, { "|", "bitor", PLAIN }, { "**", "^", PLAIN },
  { "^", "^", PLAIN }, { "*", "*", PLAIN }, { "/", "/", PLAIN },
  { "+", "+", PLAIN }, { "-", "-", PLAIN }, { "!", "0 not", PLAIN },
  { "(", "(", PLAIN }, { ")", ")", PLAIN } };

static gboolean
fail_at (const gchar *place, const gchar *reason, GError **error)
{
  return xcorr_file_fail (error, "at \"%s\": %s", place, reason);
}

static void
append_constant (XcorrExpression *expression, gdouble value)
{
  g_string_append_printf (
      expression->respelled, " c%u ", expression->constants->len);
  g_array_append_val (expression->constants, value);
}

static gboolean
is_in_name (gchar c)
{
  return g_ascii_isalnum (c) || c == '_' || c == '.' || (guchar) c >= 0x80;
}

static gboolean
take_number (Speller *speller, GError **error)
{
  const gchar *end = speller->rest;
  gdouble value;

  while (is_in_name (*end) ||
      ((*end == '+' || *end == '-') && strchr ("eEdD", end[-1]) != NULL))
    end++;
  if (!xcorr_decimal_parse (speller->rest, end, '.', &value))
    return fail_at (speller->rest, "this is not a decimal number", error);
  /* Such an ID would equal its neighbours. */
  if (value >= 0x1p53 &&
      speller->rest + strspn (speller->rest, G_CSET_DIGITS) == end)
    return fail_at (speller->rest,
        "whole numbers from 2^53 up are not exact here; add .0 if a "
        "rounded one will do",
        error);
  append_constant (speller->expression, value);
  speller->rest = end;
  return TRUE;
}

static gboolean
append_function (XcorrExpression *expression, const gchar *name, GError **error)
{
  g_autofree gchar *known = xcorr_expression_parser_list_functions ();
  g_autofree gchar *lower = g_ascii_strdown (name, -1);
  g_autofree gchar *word = g_strconcat (" ", lower, " ", NULL);

  g_string_append_printf (expression->respelled, " %s", lower);
  return strstr (known, word) != NULL ||
      xcorr_file_fail (error, "%s is not a function; there are: %s", name,
          g_strstrip (known));
}

static gboolean
append_input (Speller *speller, const gchar *name, GError **error)
{
  GArray *inputs = speller->expression->inputs;
  const gint slot = speller->lookup (name, speller->lookup_data, error);
  guint index = 0;

  if (slot < 0)
    return FALSE;
  while (index < inputs->len && g_array_index (inputs, gint, index) != slot)
    index++;
  if (index == inputs->len)
    g_array_append_val (inputs, slot);
  g_string_append_printf (speller->expression->respelled, " i%u ", index);
  return TRUE;
}

static gboolean
take_word (Speller *speller, GError **error)
{
  const gchar *end = speller->rest;

  while (is_in_name (*end))
    end++;
  if (*end == '[' && end[1 + strspn (end + 1, G_CSET_DIGITS)] == ']')
    end = strchr (end, ']') + 1;

  g_autofree gchar *word = g_strndup (speller->rest, end - speller->rest);
  g_autofree gchar *lower = g_ascii_strdown (word, -1);
  speller->rest = end;
  if (g_str_equal (lower, "and") || g_str_equal (lower, "or")) {
    speller->has_compared[speller->depth] = FALSE;
    g_string_append_printf (speller->expression->respelled, " %s ", lower);
    return TRUE;
  }
  if (g_str_equal (word, "pi")) {
    append_constant (speller->expression, G_PI);
    return TRUE;
  }
  return end[strspn (end, " ")] == '('
      ? append_function (speller->expression, word, error)
      : append_input (speller, word, error);
}

static const gchar *
explain_unknown_sign (gchar c)
{
  switch (c) {
    case '=':
      return "write == to compare";
    case '?':
      return "write if(CONDITION,A,B) to choose";
    case '~':
      return "write ! to negate";
    case '%':
      return "write mod(A,B) for a remainder";
    case '"':
    case '\'':
      return "only numbers can be compared, not text";
    default:
      return "this sign has no meaning";
  }
}

static gboolean
take_sign (Speller *speller, GError **error)
{
  const gchar *place = speller->rest;
  gboolean *has_compared = &speller->has_compared[speller->depth];
  gsize i = 0;

  while (i < G_N_ELEMENTS (signs) && !g_str_has_prefix (place, signs[i].sign))
    i++;
  if (i == G_N_ELEMENTS (signs))
    return fail_at (place, explain_unknown_sign (*place), error);
  if (signs[i].kind == COMPARISON && *has_compared)
    return fail_at (
        place, "join comparisons with && or ||, as in A<X && X<B", error);
  if (*place == ',' && speller->depth == 0)
    return fail_at (
        place, "write decimals with a point, and && between conditions", error);
  if (*place == '(' && speller->depth + 1 == MAX_DEPTH)
    return fail_at (place, "too many brackets are open", error);
  if (*place == ')' && speller->depth == 0)
    return fail_at (place, "no bracket is open", error);

  if (signs[i].kind != PLAIN)
    *has_compared = signs[i].kind == COMPARISON;
  if (*place == '(')
    speller->has_compared[++speller->depth] = FALSE;
  speller->depth -= *place == ')';
  g_string_append_printf (speller->expression->respelled,
      *place == '(' ? "%s" : " %s ", signs[i].respelled);
  speller->rest += strlen (signs[i].sign);
  return TRUE;
}

static gboolean
respell (Speller *speller, GError **error)
{
  gboolean is_good = TRUE;

  while (is_good && *speller->rest != '\0') {
    const gchar *place = speller->rest;

    if (g_ascii_isspace (*place))
      speller->rest++;
    else if (g_ascii_isdigit (*place) || *place == '.')
      is_good = take_number (speller, error);
    else if (is_in_name (*place))
      is_good = take_word (speller, error);
    else
      is_good = take_sign (speller, error);
    while (speller->origins->len < speller->expression->respelled->len)
      g_ptr_array_add (speller->origins, (gpointer) place);
  }
  return is_good &&
      (speller->depth == 0 ||
          xcorr_file_fail (error, "a bracket is not closed"));
}

static void
define_variables (
    muParserHandle_t parser, gchar letter, gdouble *values, guint count)
{
  for (guint i = 0; i < count; i++) {
    gchar name[16];

    g_snprintf (name, sizeof name, "%c%u", letter, i);
    mupDefineVar (parser, name, &values[i]);
  }
}

static muParserHandle_t
compile (const XcorrExpression *expression, gdouble *inputs)
{
  /* muparser 2.3.3 compares each operator's whole name with what is left of the
   * text, and so reads past its end. */
  g_autofree gchar *padded =
      g_strconcat (expression->respelled->str, "        ", NULL);
  muParserHandle_t parser = xcorr_expression_parser_new ();

  define_variables (parser, 'i', inputs, expression->inputs->len);
  define_variables (parser, 'c', (gdouble *) expression->constants->data,
      expression->constants->len);
  mupSetExpr (parser, padded);
  return parser;
}

static gboolean
check_grammar (const Speller *speller, GError **error)
{
  const XcorrExpression *expression = speller->expression;
  g_autofree gdouble *inputs = g_new0 (gdouble, expression->inputs->len);
  muParserHandle_t parser = compile (expression, inputs);

  mupEval (parser);
  const gboolean has_failed = mupError (parser);
  const guint place = (guint) mupGetErrorPos (parser);
  mupRelease (parser);

  if (has_failed && place < speller->origins->len)
    return fail_at (speller->origins->pdata[place],
        "a value or an operator is missing or surplus", error);
  return !has_failed ||
      xcorr_file_fail (error, "a value is missing or surplus at its end");
}

XcorrExpression *
xcorr_expression_new (
    const gchar *text, XcorrNameLookup lookup, gpointer data, GError **error)
{
  g_autoptr (XcorrExpression) expression = g_new (XcorrExpression, 1);
  g_autoptr (GPtrArray) origins = g_ptr_array_new ();
  Speller speller = { .expression = expression,
    .rest = text,
    .lookup = lookup,
    .lookup_data = data,
    .origins = origins };

  expression->respelled = g_string_new (NULL);
  expression->inputs = g_array_new (FALSE, FALSE, sizeof (gint));
  expression->constants = g_array_new (FALSE, FALSE, sizeof (gdouble));
  return respell (&speller, error) && check_grammar (&speller, error)
      ? g_steal_pointer (&expression)
      : NULL;
}

void
xcorr_expression_free (XcorrExpression *expression)
{
  g_string_free (expression->respelled, TRUE);
  g_array_unref (expression->inputs);
  g_array_unref (expression->constants);
  g_free (expression);
}

const GArray *
xcorr_expression_get_inputs (const XcorrExpression *expression)
{
  return expression->inputs;
}

void
xcorr_expression_evaluate (const XcorrExpression *expression,
    const gdouble *values, gsize stride, gsize n_rows, gdouble *results)
{
  const guint n_inputs = expression->inputs->len;
  const gint *slots = (const gint *) expression->inputs->data;
  g_autofree gdouble *inputs = g_new0 (gdouble, n_inputs);
  /* A parser has state, so each call has its own. */
  muParserHandle_t parser = compile (expression, inputs);

  for (gsize row = 0; row < n_rows; row++) {
    for (guint i = 0; i < n_inputs; i++)
      inputs[i] = values[(gsize) slots[i] * stride + row];
    results[row] = mupEval (parser);
  }
  mupRelease (parser);
}
