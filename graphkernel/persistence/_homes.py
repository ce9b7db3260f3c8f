"""Which module declares each stored class, so that loading imports only those that a file names."""

_NAMES = {
    "_data.sequences": "steps",
    "estimators.graph": "graph_labeler",
    "estimators.sequence": "sequence_labeler",
    "estimators.signal": "signal_labeler",
    "features.columns": "table_columns",
    "features.embedded_tokens": "embedded_tokens",
    "features.glyphs": "glyph_smoother",
    "features.lexicon": "lexicon",
    "features.mfcc": "mfcc_recipe mfcc",
    "features.nodes": "on_nodes",
    "features.pretrained.axes": "principal_axes",
    "features.pretrained.recipe": "encoder_recipe",
    "features.pretrained.speech": "speech_embedding",
    "features.pretrained.text": "text_embedding",
    "features.signal.body": "body",
    "features.signal.transformer": "signal_features",
    "features.standardizer": "standardizer",
    "features.strokes": "stroke_recipe glyph_strokes",
    "features.tokens": "token_weights token_features label_column",
    "geometry.laplacian": "falloff",
    "geometry.neighborhoods": "layout neighborhoods",
    "geometry.neighbors": "cells",
    "geometry.points": "projection",
    "kernels.base": "sum scaled product",
    "kernels.closed_form": "polynomial rbf",
    "kernels.columns": "on_chosen_columns on_columns chosen_columns_scorer columns_scorer",
    "kernels.formulas": "polynomial_formula gaussian_formula expansion_scorer",
    "kernels.linear": "linear linear_scorer",
    "kernels.manifold": "manifold neighbor_scorer",
    "kernels.point_cloud": "point_cloud",
    "kernels.product": "dot_product_values expanded_values product_scorer",
    "kernels.surroundings": "walk surroundings surroundings_scorer",
    "kernels.with_graph": "with_graph",
    "kernels.word_weights": "word_weights",
    "model.chain": "chain_model",
    "model.confidence": "calibration error_estimate",
    "model.graph": "schedule table_limits graph_model",
    "model.signal": "sharpening signal_model",
    "model.summary": "summary",
    "persistence._objects": "pipeline",
}


def homes_of_stored() -> dict[str, str]:
    """The module of each name that a `stored` line declares."""
    return {name: f"graphkernel.{module}" for module, names in _NAMES.items() for name in names.split()}
