"""A graph as a list of edges, with tables of its nodes."""

import os
from collections.abc import Sequence

import networkx as nx
from scipy import sparse

from graphkernel._data.column_names import column_key, find_columns
from graphkernel._data.matrices import Matrix
from graphkernel._data.networks import rows_of
from graphkernel._data.sequences import stack
from graphkernel._runtime.errors import InputError
from graphkernel._runtime.warning import warn
from graphkernel._runtime.wording import name_some
from graphkernel.io.dataset import Dataset, name_of
from graphkernel.io.graphs.dataset import graph_dataset, report_strays
from graphkernel.io.graphs.edges import read_edges
from graphkernel.io.graphs.node_tables import NodeTable, read_node_table
from graphkernel.io.text import FilePath


def read_edge_list(
    edges: FilePath,
    nodes: FilePath | Sequence[FilePath] = (),
    *,
    directed: bool | None = None,
    label_column: str | None = None,
    feature_columns: Sequence[str] | None = None,
    ignore_columns: Sequence[str] = (),
    decimal: str | None = None,
) -> Dataset:
    """Read one graph from its edge list and the tables of its nodes. Ids and labels are text.

    Parameters
    ----------
    edges : path
        A row for each edge: under a header such as `source,target`, or else in the first two columns.
    nodes : path or list of paths
        Tables that are joined by the nodes' ids. Each has a row for each node, or rows of
        `node_id,feature_id,value`. If none holds features, each node is a feature of its own.
    directed : bool, optional
        By default the graph is undirected, unless a column `Type` says `Directed`.
    label_column : str, optional
        By default `label`, `class`, `target` or `category`.
    feature_columns, ignore_columns, decimal
        As for `read_table`.
    """
    paths = [nodes] if isinstance(nodes, str | os.PathLike) else nodes
    tables = [read_node_table(path, label_column, feature_columns, ignore_columns, decimal) for path in paths]
    labels = _labels(tables)
    listed = dict.fromkeys(node for table in tables for node in table.nodes)
    links, is_directed = read_edges(edges, listed)
    featured = [table for table in tables if table.feature_names]
    if all(sparse.issparse(table.values) for table in featured):  # Then no node needs a row.
        if listed and links and not any(link.source in listed or link.target in listed for link in links):
            raise InputError(
                f"{edges} joins no node of {name_some(paths)}. Are the ids written alike?", edges
            )
        listed |= dict.fromkeys(node for link in links for node in (link.source, link.target))
    if not listed:
        raise InputError(f"{edges} holds no edges, and no table gives any node.", edges)
    matrix, names = _features(featured, list(listed), feature_columns, edges)
    kinds = (
        (nx.DiGraph, nx.MultiDiGraph)
        if directed or (directed is None and is_directed)
        else (nx.Graph, nx.MultiGraph)
    )
    has_labels = any(link.label for link in links)
    graph = kinds[has_labels](feature_names=names)
    graph.add_nodes_from((node, {"features": row}) for node, row in zip(listed, rows_of(matrix), strict=True))
    strays = []
    for line, *ends, label in links:
        if missing := [node for node in ends if node not in listed]:
            strays.append((f"{edges}, line {line}", missing[0]))
        else:  # As a key, the label makes a repeated line one edge.
            graph.add_edge(*ends, **({"key": label or "", "label": label} if has_labels else {}))
    report_strays(strays, graph, "the table of nodes")
    return graph_dataset([graph], [labels], [name_of(edges)], edges, names)


def _labels(tables: list[NodeTable]) -> dict[str, str | None]:
    labelled = [table for table in tables if table.labels]
    if len(labelled) > 1:
        raise InputError(
            f"{labelled[0].path} and {labelled[1].path} both have labels. Give only one of them.",
            labelled[0].path,
        )
    return {
        node: label for table in labelled for node, label in zip(table.nodes, table.labels or (), strict=True)
    }


def _features(
    tables: list[NodeTable], nodes: list[str], wanted: Sequence[str] | None, edges: FilePath
) -> tuple[Matrix, list[str]]:
    """The tables side by side, with a row for each of the `nodes`, and the names of the columns."""
    if not tables:
        names = [f"node {node}" for node in nodes]
        if not wanted:
            warn(
                f"The nodes of {edges} have no features, so each is its own, and a model will suit only "
                "these nodes.",
            )
        tables = [NodeTable(edges, nodes, None, names, sparse.eye_array(len(nodes), format="csr"))]
    blocks = []
    for table in tables:
        places = {node: at for at, node in enumerate(table.nodes)}
        if not sparse.issparse(table.values) and (missing := [node for node in nodes if node not in places]):
            raise InputError(
                f"{table.path} has no row of features for the nodes {name_some(missing)}.", table.path
            )
        padded = sparse.vstack([sparse.csr_array(table.values), sparse.csr_array((1, table.values.shape[1]))])
        blocks.append(padded.tocsr()[[places.get(node, len(places)) for node in nodes]])
    names = [name for table in tables for name in table.feature_names]
    matrix = sparse.hstack([*blocks, sparse.csr_array((len(nodes), 1))], format="csr")
    wanted, keys = list(wanted or names), set(map(column_key, names))
    is_sparse = any(sparse.issparse(table.values) for table in tables)
    # Where zeros are left out, so is a feature that no node has. It takes the last, empty column.
    present = [name for name in wanted if column_key(name) in keys or not is_sparse] or wanted
    try:
        columns = dict(zip(present, find_columns(tuple(present), tuple(names)), strict=True))
    except ValueError as error:
        raise InputError(f"{error}", name_some([table.path for table in tables])) from None
    matrix = matrix[:, [columns.get(name, len(names)) for name in wanted]]
    return stack([matrix if is_sparse else matrix.toarray()]).values, wanted
