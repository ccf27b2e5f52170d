"""The voxel classifier's ROC and precision-recall curves, as a picture."""

import io

from matplotlib.figure import Figure

from .voxels import VoxelCounts

INK, MARK = "#1f6fb2", "#d1495b"


def curves_svg(counts: VoxelCounts) -> bytes:
    recall, precision, specificity, _ = counts.curves()
    rates = counts.rates
    figure = Figure(figsize=(9, 3.9), layout="constrained")
    roc, precision_recall = figure.subplots(1, 2)
    roc.plot(1 - specificity, recall, color=INK)
    roc.plot(1 - rates.specificity, rates.recall, "o", color=MARK, label="the method's threshold")
    # A needle is a few voxels in a million, so on a linear axis every classifier looks perfect.
    roc.set_xscale("symlog", linthresh=1e-5)
    roc.set(title="ROC", xlabel="1 \N{MINUS SIGN} specificity", ylabel="recall", xlim=(0, 1), ylim=(0, 1.02))
    figure.legend(loc="outside lower center", frameon=False)
    precision_recall.plot(recall, precision, color=INK)
    precision_recall.plot(rates.recall, rates.precision, "o", color=MARK)
    precision_recall.set(
        title="Precision and recall", xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02)
    )
    for axes in (roc, precision_recall):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()
