/* A muparser whose functions and logic keep a NaN. It does not let its own
 * operators be replaced, so ours are words: lt, le, gt, ge, eq, ne, and, or,
 * bitand, bitor and not. The last ignores a left operand, since the C interface
 * cannot rank an operator that has none. */
#pragma once

#include <glib.h>
#include <muParserDLL.h>

muParserHandle_t xcorr_expression_parser_new (void);
/* Returns: (transfer full): the names of the functions, between spaces. */
gchar *xcorr_expression_parser_list_functions (void);
