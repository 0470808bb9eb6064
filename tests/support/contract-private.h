/* What the files of the contract share. */
#pragma once

#include "tests/support/contract.h"

/* Prepares the case's folder for row @index, and returns the row. */
const TestContract *test_contract_begin (gint index);
/* Returns: (transfer full): the text of the row's `location`, or NULL. */
gchar *test_contract_location (const TestContract *row);
/* Fails unless two good runs gave the same, within the row's tolerance. */
void test_contract_compare_back_ends (
    const TestContract *row, const TestRun *on_cuda, const TestRun *on_cpu);

/* Each adds its cases for row @index. */
void test_contract_add_properties (TCase *cases);
void test_contract_add_source (TCase *cases, gint index, GstElement *element);
void test_contract_add_input (
    TCase *cases, gint index, const TestContract *row);
void test_contract_add_failures (TCase *cases, gint index);
void test_contract_add_sink (TCase *cases, gint index);
void test_contract_add_faults (
    TCase *cases, gint index, const TestContract *row, GstElement *element);
