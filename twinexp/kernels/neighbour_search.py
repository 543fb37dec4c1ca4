"""Compiled brute-force neighbour searches over a precomputed distance matrix."""

from typing import NamedTuple

import numpy as np

from twinexp.linalg.jit import jit_entry
from twinexp.linalg.vector import Array, gather_entries


class DistanceBlock(NamedTuple):
    """The distances from query i to candidate j, at matrix[query_rows[i], candidate_columns[j]]."""

    matrix: Array
    query_rows: Array
    candidate_columns: Array


@jit_entry
def find_nearest_candidates(
    block: DistanceBlock, excluded_positions: Array, positions: Array, distances: Array
) -> None:
    """Write each query's k nearest candidates into `positions` and `distances`, by insertion sort.

    Both have shape (queries, k), and `distances` must be initialised to infinity. Query i skips the
    candidate at excluded_positions[i], unless that is negative.
    """
    matrix, query_rows, candidate_columns = block
    candidate_distances = np.empty(len(candidate_columns))
    last = positions.shape[1] - 1
    for i in range(len(query_rows)):
        gather_entries(candidate_distances, matrix[query_rows[i]], candidate_columns)
        if excluded_positions[i] >= 0:
            candidate_distances[excluded_positions[i]] = np.inf
        best_distances = distances[i]
        best_positions = positions[i]
        for j in range(len(candidate_distances)):
            if candidate_distances[j] < best_distances[last]:
                rank = last
                while rank > 0 and candidate_distances[j] < best_distances[rank - 1]:
                    best_distances[rank] = best_distances[rank - 1]
                    best_positions[rank] = best_positions[rank - 1]
                    rank -= 1
                best_distances[rank] = candidate_distances[j]
                best_positions[rank] = j


@jit_entry
def filter_neighbour_lists(
    listed_rows: Array,
    listed_distances: Array,
    list_indices: Array,
    position_by_row: Array,
    positions: Array,
    distances: Array,
) -> Array:
    """Write the first k candidates of each query's sorted neighbour list into `positions` and `distances`.

    Query i has the list at list_indices[i]. A row is a candidate if its entry in `position_by_row` is not
    negative. Returns the queries whose lists contain fewer than k candidates.
    """
    neighbour_count = positions.shape[1]
    incomplete_queries = np.empty(len(list_indices), np.intp)
    incomplete_count = 0
    for i, list_index in enumerate(list_indices):
        found_count = 0
        for j in range(listed_rows.shape[1]):
            if found_count == neighbour_count:
                break
            position = position_by_row[listed_rows[list_index, j]]
            if position >= 0 and listed_distances[list_index, j] < np.inf:
                positions[i, found_count] = position
                distances[i, found_count] = listed_distances[list_index, j]
                found_count += 1
        incomplete_queries[incomplete_count] = i
        incomplete_count += found_count < neighbour_count
    return incomplete_queries[:incomplete_count]


@jit_entry
def count_candidates_within(block: DistanceBlock, radius: float, counts: Array) -> None:
    """Set counts[i] to the number of candidates within `radius` of query i."""
    matrix, query_rows, candidate_columns = block
    candidate_mask = np.zeros(matrix.shape[1], np.int64)  # a masked scan vectorises, unlike a gather
    for column in candidate_columns:
        candidate_mask[column] = 1
    for i in range(len(query_rows)):
        row = matrix[query_rows[i]]
        count = 0
        for j in range(len(row)):
            count += candidate_mask[j] if row[j] <= radius else 0
        counts[i] = count
