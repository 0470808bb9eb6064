#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/fft/digits.h"

#define CELL_BYTES (2 * sizeof (float))
/* Shared memory serves this many cells, to as many threads, at a time. */
#define BANKS 16
#define SAMPLED_THREADS (2 * BANKS)
/* The kernel multiplies bytes in 32 bits. */
#define MOST_STEP (UINT32_MAX / CELL_BYTES)
/* To write less than this at a time is several times as slow. */
#define SECTOR_CELLS 4
#define CACHE_LINE_CELLS 16
#define USUAL_CELLS 2048
#define ACROSS_CELLS 8192
#define LONG_LINE 6144
#define MOST_THREADS 256

/* A phase before it has its tables. */
typedef struct {
  XcFftPhase *phase;
  /* Its digits are in the reversed order. */
  bool is_reversed;
  unsigned stage;
  bool is_after;
  bool is_free; /* to take its butterflies in either order */
} Draft;

typedef struct {
  const XcFftPass *pass;
  XcFftProgram *program;
  XcDigits digits[2]; /* in order, and reversed */
  Draft drafts[XC_FFT_MAX_PHASES];
} Planner;

static bool
has_short_step (const XcFftSide *side)
{
  return side->step <= MOST_STEP;
}

bool
xc_fft_can_schedule (const XcFftPass *pass)
{
  return !pass->is_double && pass->length <= XC_FFT_MAX_OWN_LENGTH &&
      xc_fft_good_length (pass->length) == pass->length &&
      has_short_step (&pass->input) && has_short_step (&pass->output);
}

/* A half spectrum takes two cells for each of its values. */
static bool
is_direct (const XcFftPass *pass, const XcFftSide *side)
{
  return pass->length > 1 && side->indices == NULL &&
      !xc_fft_is_half (pass, side);
}

static XcStageAccess
choose_access (const XcFftPass *pass, const XcFftSide *side, uint32_t stride)
{
  return side->count == pass->length && side->first == 0 &&
          stride % (1U << side->group_bits) == 0 &&
          side->step * pass->length <= MOST_STEP
      ? XC_ACCESS_WHOLE
      : XC_ACCESS_RUN;
}

static Draft *
add_phase (Planner *planner, XcPhaseKind kind, bool is_reversed)
{
  const XcFftPass *pass = planner->pass;
  const unsigned index = planner->program->n_phases++;
  Draft *draft = &planner->drafts[index];

  *draft = (Draft){ .phase = &planner->program->phases[index],
    .is_reversed = is_reversed };
  draft->phase->kind = (uint8_t) kind;
  draft->phase->n_items = xc_fft_count_visits (
      pass, kind == XC_PHASE_LOAD ? &pass->input : &pass->output);
  if (kind == XC_PHASE_MULTIPLY)
    draft->phase->n_items = pass->length;
  return draft;
}

static void
add_stages (Planner *planner, bool is_reversed, unsigned first)
{
  const XcDigits *digits = &planner->digits[is_reversed];

  for (unsigned stage = first; stage < digits->count; stage++) {
    Draft *draft = add_phase (planner,
        stage + 1 < digits->count ? XC_PHASE_STAGE : XC_PHASE_LAST_STAGE,
        is_reversed);

    draft->stage = stage;
    draft->is_free = true;
    draft->phase->radix = (uint8_t) digits->radices[stage];
    draft->phase->n_items = planner->pass->length / draft->phase->radix;
  }
}

static Draft *
last_draft (Planner *planner)
{
  return &planner->drafts[planner->program->n_phases - 1];
}

static void
add_way_back (Planner *planner)
{
  const XcFftPass *pass = planner->pass;
  const bool turns = !xc_fft_is_real (&pass->input) &&
      pass->operation != XC_FFT_PHASE_CORRELATE && planner->digits[0].count > 1;

  if (turns) {
    /* The last stage there has the geometry of the first one back. */
    Draft *draft = last_draft (planner);

    *draft = (Draft){ .phase = draft->phase, .is_reversed = true };
    draft->phase->kind = XC_PHASE_TURN;
  } else {
    add_phase (planner, XC_PHASE_MULTIPLY, true);
  }
  add_stages (planner, true, turns);
}

static void
list_phases (Planner *planner)
{
  const XcFftPass *pass = planner->pass;
  const bool has_product = xc_fft_has_product (pass->operation);
  XcFftPhase *first = &planner->program->phases[0];

  if (!is_direct (pass, &pass->input))
    add_phase (planner, XC_PHASE_LOAD, false);
  add_stages (planner, false, 0);
  if (has_product)
    add_way_back (planner);
  if (!is_direct (pass, &pass->output) || last_draft (planner)->phase == first)
    add_phase (planner, XC_PHASE_STORE, !has_product);

  Draft *last = last_draft (planner);
  if (last->phase->radix > 0) {
    last->phase->kind = pass->output.count <= last->phase->n_items
        ? XC_PHASE_FEW_OUTPUTS
        : XC_PHASE_LAST_STAGE;
    last->phase->access =
        choose_access (pass, &pass->output, last->phase->n_items);
    last->is_after = true;
    last->is_free = false;
  }
  if (first->radix > 0) {
    first->kind =
        pass->input.count <= 2 * first->n_items && planner->digits[0].count > 1
        ? XC_PHASE_FEW_INPUTS
        : XC_PHASE_STAGE;
    first->access = choose_access (pass, &pass->input, first->n_items);
    planner->drafts[0].is_free = false;
  }
  first->is_across_lines = xc_fft_lies_across_lines (&pass->input);
  last->phase->is_across_lines = xc_fft_lies_across_lines (&pass->output);
}

static bool
is_across (const XcFftPass *pass)
{
  return xc_fft_lies_across_lines (&pass->input) ||
      xc_fft_lies_across_lines (&pass->output);
}

/* Short lines must fill a block, and those that lie across each other the
 * pieces in which global memory moves. */
static uint32_t
count_lines (const XcFftPass *pass, size_t most_cells)
{
  const size_t pairing = xc_fft_pairs_lines (pass) ? 2 : 1;
  uint32_t n_lines = 1;

  for (;; n_lines *= 2) {
    const size_t width = n_lines * pairing,
                 doubled = 2 * n_lines * pass->length;
    const bool gains = doubled <= USUAL_CELLS ||
        (is_across (pass) && width < CACHE_LINE_CELLS &&
            doubled <= ACROSS_CELLS) ||
        (xc_fft_lies_across_lines (&pass->output) && width < SECTOR_CELLS);

    if (!gains || n_lines == MOST_THREADS || doubled > most_cells ||
        width >= pass->n_lines[XC_LINE_INNER])
      return n_lines;
  }
}

/* Fewer threads share the cost of starting a phase among more butterflies. More
 * hide the wait for scattered lines. */
static void
share_out_threads (Planner *planner, size_t most_cells)
{
  const XcFftPass *pass = planner->pass;
  const uint32_t n_lines = count_lines (pass, most_cells);
  const bool needs_most = is_across (pass) ||
      xc_fft_is_half (pass, &pass->input) || pass->length > LONG_LINE;
  const uint32_t most_threads =
      XC_DIV_UP (needs_most ? MOST_THREADS : MOST_THREADS / 2, n_lines);
  uint32_t largest = 1;

  for (unsigned i = 0; i < planner->digits[0].count; i++)
    largest = XC_MAX (largest, planner->digits[0].radices[i]);

  const uint32_t n_butterflies = pass->length / largest;
  const uint32_t even =
      XC_DIV_UP (n_butterflies, XC_DIV_UP (n_butterflies, most_threads));
  planner->program->n_lines = n_lines;
  planner->program->line_threads =
      even > BANKS ? XC_ROUND_UP (even, BANKS) : even;
  planner->program->has_large_radix = largest > 16;
}

static uint32_t
cell_of_item (const Planner *planner, const Draft *draft, uint32_t item)
{
  const XcDigits *digits = &planner->digits[draft->is_reversed];

  return draft->phase->radix > 0
      ? xc_digits_butterfly (digits, draft->stage, draft->is_after, item).cell
      : xc_digits_cell (digits, item);
}

/* The turns that the first threads of a phase take at the banks. */
static unsigned
count_turns (const Planner *planner, const Draft *draft)
{
  const XcFftProgram *program = planner->program;
  const bool is_across = draft->phase->is_across_lines;
  const uint32_t n_fast = is_across ? program->n_lines : program->line_threads;
  const uint32_t n_threads =
      XC_MIN (program->n_lines * program->line_threads, SAMPLED_THREADS);
  unsigned n_turns = 0;

  for (uint32_t start = 0; start < n_threads; start += BANKS) {
    unsigned uses[BANKS] = { 0 }, most = 0;

    for (uint32_t i = start; i < XC_MIN (start + BANKS, n_threads); i++) {
      const uint32_t line = is_across ? i % n_fast : i / n_fast;
      const uint32_t item = is_across ? i / n_fast : i % n_fast;
      const uint32_t cell =
          line * program->line_pitch + cell_of_item (planner, draft, item);

      uses[cell % BANKS]++;
      most = XC_MAX (most, uses[cell % BANKS]);
    }
    n_turns += most;
  }
  return n_turns;
}

/* Gives each phase that is free to choose its best order. */
static unsigned
order_phases (Planner *planner)
{
  unsigned total = 0;

  for (unsigned i = 0; i < planner->program->n_phases; i++) {
    Draft *draft = &planner->drafts[i];
    XcFftPhase *phase = draft->phase;
    unsigned least = UINT_MAX, best = 0;

    for (unsigned order = 0; draft->is_free && order < 4; order++) {
      draft->is_after = order & 1;
      phase->is_across_lines = order >> 1;

      const unsigned n_turns = count_turns (planner, draft);
      best = n_turns < least ? order : best;
      least = XC_MIN (n_turns, least);
    }
    if (draft->is_free) {
      draft->is_after = best & 1;
      phase->is_across_lines = best >> 1;
    }

    const bool goes_both_ways = phase->kind == XC_PHASE_MULTIPLY ||
        (phase->radix > 0 && phase->access == XC_ACCESS_SHARED);
    total += count_turns (planner, draft) * (goes_both_ways ? 2 : 1);
  }
  return total;
}

/* Of the first two digits; and the bank where the second line starts, or 0. */
static void
apply_padding (Planner *planner, const uint32_t padding[3])
{
  const uint32_t n_cells = xc_digits_lay_out (&planner->digits[0], padding);

  planner->program->line_pitch =
      n_cells + (padding[2] > 0 ? (padding[2] - n_cells) % BANKS : 0);
  planner->digits[1] = xc_digits_reversed (&planner->digits[0]);
}

static void
avoid_bank_conflicts (Planner *planner, size_t most_cells)
{
  static const uint32_t amounts[] = { 0, 1, 2, 4, 8, 3 };
  const uint32_t n_amounts = sizeof amounts / sizeof *amounts;
  const XcFftProgram *program = planner->program;
  const uint32_t length = planner->pass->length;
  const uint32_t n_line_paddings = program->n_lines > 1 ? n_amounts : 1;
  uint32_t best[3] = { 0 };
  double least = INFINITY;

  for (uint32_t i = 0; i < n_amounts * n_amounts * n_line_paddings; i++) {
    const uint32_t padding[] = { amounts[i % n_amounts],
      amounts[i / n_amounts % n_amounts], amounts[i / n_amounts / n_amounts] };

    apply_padding (planner, padding);
    if (program->line_pitch * program->n_lines > most_cells ||
        program->line_pitch > length + length / 8 + BANKS)
      continue;

    /* Room is worth something too: it lets more blocks run at once. */
    const double cost = (double) order_phases (planner) * program->line_pitch;
    for (int k = 0; k < 3 && cost < least; k++)
      best[k] = padding[k];
    least = fmin (cost, least);
  }
  apply_padding (planner, best);
  order_phases (planner);
}

static unsigned
count_twiddle_pairs (unsigned radix)
{
  return radix > 16 ? 3 : radix > 4 ? 2 : 1;
}

/* The powers of exp (-2 pi i @numerator / @denominator). */
static void
set_twiddles (XcFftSchedule *schedule, const XcFftPhase *phase, uint32_t row,
    uint32_t numerator, uint32_t denominator)
{
  for (unsigned bit = 0; bit < 2 * count_twiddle_pairs (phase->radix); bit++) {
    const double angle =
        -2 * M_PI * ((numerator << bit) % denominator) / denominator;
    XcTwiddlePair *pair =
        &schedule
             ->twiddles[phase->first_twiddles + bit / 2 * phase->n_rows + row];

    pair->parts[bit % 2 * 2] = (float) cos (angle);
    pair->parts[bit % 2 * 2 + 1] = (float) sin (angle);
  }
}

/* The position of the first sample of a run that @butterfly has. */
static uint32_t
first_position (const XcFftPass *pass, const XcFftSide *side,
    const XcFftPhase *phase, uint32_t butterfly)
{
  const uint32_t index = (phase->first_sample + butterfly) % phase->n_items;

  return (side->first + index) % pass->length;
}

static void
tabulate_stage (
    XcFftSchedule *schedule, const Planner *planner, const Draft *draft)
{
  const XcFftPass *pass = planner->pass;
  const XcDigits *digits = &planner->digits[draft->is_reversed];
  XcFftPhase *phase = draft->phase;
  const bool has_few_outputs = phase->kind == XC_PHASE_FEW_OUTPUTS;

  phase->pitch = (uint16_t) digits->pitches[draft->stage];
  phase->first_sample =
      (pass->length -
          (has_few_outputs ? pass->output.first : pass->input.first)) %
      phase->n_items;
  phase->first_twiddles = (uint32_t) schedule->n_twiddles;
  phase->n_rows =
      has_few_outputs ? phase->radix : xc_digits_rows (digits, draft->stage);
  schedule->n_twiddles += phase->n_rows * count_twiddle_pairs (phase->radix);

  for (uint32_t row = 0; row < phase->n_rows; row++)
    set_twiddles (schedule, phase, row,
        phase->kind == XC_PHASE_FEW_INPUTS
            ? first_position (pass, &pass->input, phase, row)
            : row,
        has_few_outputs ? phase->radix : phase->n_rows * phase->radix);

  for (uint32_t i = 0; i < phase->n_items; i++) {
    XcButterfly butterfly =
        xc_digits_butterfly (digits, draft->stage, draft->is_after, i);

    if (has_few_outputs)
      butterfly.row =
          first_position (pass, &pass->output, phase, i) / phase->n_items;
    schedule->entries[schedule->n_entries++] =
        butterfly.cell | butterfly.row << 16;
  }
}

static bool
tabulate (XcFftSchedule *schedule, const Planner *planner, XcError *error)
{
  const uint32_t length = planner->pass->length;
  const size_t most = (size_t) planner->program->n_phases * (3 * length + 1);

  schedule->entries = xc_host_alloc (most * sizeof (uint32_t), error);
  schedule->twiddles = xc_host_alloc (most * sizeof (XcTwiddlePair), error);
  if (schedule->entries == NULL || schedule->twiddles == NULL)
    return false;

  for (unsigned i = 0; i < planner->program->n_phases; i++) {
    const Draft *draft = &planner->drafts[i];

    draft->phase->first_entry = (uint32_t) schedule->n_entries;
    draft->phase->n_neighbours = xc_divisor (draft->phase->is_across_lines
            ? planner->program->n_lines
            : planner->program->line_threads);
    if (draft->phase->radix > 0)
      tabulate_stage (schedule, planner, draft);
    else
      for (uint32_t position = 0; position < length; position++)
        schedule->entries[schedule->n_entries++] =
            cell_of_item (planner, draft, position) |
            cell_of_item (planner, draft, (length - position) % length) << 16;
  }
  return true;
}

static XcDigits
factor (const XcFftPass *pass)
{
  const uint32_t length = pass->length;
  uint32_t most_first =
      is_direct (pass, &pass->input) ? 2 * length / pass->input.count : 0;
  uint32_t most_last =
      is_direct (pass, &pass->output) ? length / pass->output.count : 0;

  /* The way back ends with the first radix. */
  if (xc_fft_has_product (pass->operation)) {
    most_first = XC_MAX (most_first, most_last);
    most_last = 0;
  }
  const XcDigits small =
      xc_digits_factor (length, most_first, most_last, false);
  const XcDigits large = xc_digits_factor (length, most_first, most_last, true);
  return large.count > 0 && large.count < small.count ? large : small;
}

bool
xc_fft_schedule (XcFftSchedule *schedule, const XcFftPass *pass,
    size_t most_shared_bytes, XcError *error)
{
  Planner planner = {
    .pass = pass, .program = &schedule->program, .digits = { factor (pass) }
  };

  *schedule = (XcFftSchedule){ 0 };
  planner.digits[1] = xc_digits_reversed (&planner.digits[0]);
  list_phases (&planner);
  share_out_threads (&planner, most_shared_bytes / CELL_BYTES);
  avoid_bank_conflicts (&planner, most_shared_bytes / CELL_BYTES);
  return tabulate (schedule, &planner, error);
}

void
xc_fft_schedule_clear (XcFftSchedule *schedule)
{
  free (schedule->entries);
  free (schedule->twiddles);
  *schedule = (XcFftSchedule){ 0 };
}

void
xc_fft_program_describe (const XcFftProgram *program, char *text, size_t size)
{
  size_t used = (size_t) snprintf (text, size, "own kernel, radices");

  for (unsigned i = 0; i < program->n_phases && used < size; i++) {
    const XcFftPhase *phase = &program->phases[i];

    if (phase->radix > 0)
      used +=
          (size_t) snprintf (text + used, size - used, " %u%s", phase->radix,
              phase->kind == XC_PHASE_FEW_INPUTS        ? " (few inputs)"
                  : phase->kind == XC_PHASE_FEW_OUTPUTS ? " (few outputs)"
                                                        : "");
  }
}
