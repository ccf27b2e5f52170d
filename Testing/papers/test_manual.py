import re
from pathlib import Path

import pytest

from needle_detection import InputError
from needle_detection.choices import METHODS
from needle_detection.methods import recipe_for
from needle_detection.papers.recipes import with_stages

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["methods.md", "training.md"])
def test_the_examples_run_and_find_a_needle(page):
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)), names)
    assert len(names["result"].needles) == 1


@pytest.mark.parametrize("method", METHODS)
def test_every_stage_is_in_the_manual(method):
    with pytest.raises(InputError) as refusal:
        with_stages(recipe_for(method), nothing=None)
    page = (DOCS / "methods.md").read_text("utf-8")
    stages = re.findall(r"\w+", str(refusal.value).partition("choose from")[2])
    assert stages
    assert [stage for stage in stages if f"`{stage}`" not in page] == []
