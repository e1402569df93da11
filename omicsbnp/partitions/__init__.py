"""Summaries of sampled partitions: similarity matrices, point estimates, trees and their cuts."""

from omicsbnp.partitions.agreement import adjusted_rand_index, rand_index
from omicsbnp.partitions.clustering import Clustering
from omicsbnp.partitions.cuts import Cut
from omicsbnp.partitions.labels import UNASSIGNED, default_min_size, named_groups
from omicsbnp.partitions.tree import LINKAGES, Tree

__all__ = [
    "LINKAGES",
    "UNASSIGNED",
    "Clustering",
    "Cut",
    "Tree",
    "adjusted_rand_index",
    "default_min_size",
    "named_groups",
    "rand_index",
]
