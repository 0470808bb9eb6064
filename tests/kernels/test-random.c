#include "kernels/runtime/random.h"
#include "tests/support/suite.h"

GST_START_TEST (words_are_the_published_philox_answers)
{
  static const struct {
    guint64 seed, stream, counter;
    guint32 words[4];
  } answers[] = {
    { 0, 0, 0, { 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 } },
    { G_MAXUINT64, G_MAXUINT64, G_MAXUINT64,
        { 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd } },
    { 0x299f31d0a4093822, 0x0370734413198a2e, 0x85a308d3243f6a88,
        { 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1 } },
  };

  for (guint i = 0; i < G_N_ELEMENTS (answers); i++) {
    guint32 words[4];

    xc_random_words (
        answers[i].seed, answers[i].stream, answers[i].counter, words);
    for (guint word = 0; word < 4; word++)
      fail_unless_equals_int_hex (words[word], answers[i].words[word]);
  }
}
GST_END_TEST

GST_START_TEST (normals_follow_the_normal_distribution)
{
  const guint n_draws = 250000;

  for (gint limit = -3; limit <= 3; limit++) {
    const gdouble share = 0.5 * erfc (-limit / G_SQRT2);
    const gdouble expected = 4.0 * n_draws * share;
    guint n_below = 0;

    for (guint draw = 0; draw < n_draws; draw++) {
      gfloat normals[4];

      xc_random_normals (7, 3, draw, normals);
      for (guint i = 0; i < 4; i++)
        n_below += normals[i] < (gfloat) limit;
    }
    g_assert_cmpfloat_with_epsilon (
        n_below, expected, 4 * sqrt (expected * (1 - share)));
  }
}
GST_END_TEST

GST_START_TEST (extreme_words_give_finite_normals)
{
  gfloat normals[2];

  xc_normal_pair (0, 0, normals);
  g_assert_cmpfloat_with_epsilon (normals[0], sqrt (64 * G_LN2), 1e-6);
  xc_normal_pair (G_MAXUINT32, G_MAXUINT32, normals);
  fail_unless (normals[0] == 0 && normals[1] == 0);
}
GST_END_TEST

GST_START_TEST (sine_and_cosine_are_accurate_at_any_size)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  gdouble worst = 0;

  for (gint i = 0; i < 2000000; i++) {
    const gfloat turns =
        (gfloat) ldexp (g_rand_double_range (random, -1, 1), i % 60 - 6);
    const gdouble angle = 2 * G_PI * remainder (turns, 1);
    gfloat sine, cosine;

    xc_sincos_turns (turns, &sine, &cosine);
    worst = MAX (fabs (sine - sin (angle)), worst);
    worst = MAX (fabs (cosine - cos (angle)), worst);
  }
  fail_unless (worst <= 1.2e-7, "off by %g", worst);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, words_are_the_published_philox_answers);
  tcase_add_test (cases, normals_follow_the_normal_distribution);
  tcase_add_test (cases, extreme_words_give_finite_normals);
  tcase_add_test (cases, sine_and_cosine_are_accurate_at_any_size);
}

TEST_MAIN (add_cases)
