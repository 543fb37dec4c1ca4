"""Read a format-1 model file as one of the current format."""

from typing import Any

from twinexp.persistence.estimator_state import StoredArrays


def migrate_model(manifest: dict[str, Any], arrays: StoredArrays) -> tuple[dict[str, Any], StoredArrays]:
    """Convert the manifest and arrays of a format-1 model to format 2, keeping its predictions."""
    layout = dict(manifest["layout"])
    layout["options"] = {"missing": layout.pop("missing")}
    layout["labels"] = manifest["classes"]
    layout["strict"] = False  # every data file that format 1 accepted must still be accepted
    manifest = manifest | {"format": 2, "layout": layout, "thresholds": None}

    is_svm = "offsets_" in arrays
    if is_svm:
        manifest["params"] = manifest["params"] | {"break_ties": False}
    elif len(arrays["basis_vectors_"]) > 0:  # a kernel model
        arrays = dict(arrays)
        arrays["basis_coef_"] = arrays.pop("coef_")
    return manifest, arrays
