"""The rules of the layout that import-linter cannot check."""

import ast
from collections import Counter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "syndscrapy"
MODULES = [path for path in PACKAGE.rglob("*.py") if path.name != "__init__.py"]
MOST_MODULES = 20


def test_no_folder_is_crowded():
    sizes = Counter(str(path.parent.relative_to(PACKAGE)) for path in MODULES)
    assert {folder: size for folder, size in sizes.items() if size > MOST_MODULES} == {}


def test_nine_in_ten_public_classes_have_a_docstring():
    nodes = (node for path in MODULES for node in ast.parse(path.read_text("utf-8")).body)
    classes = [node for node in nodes if isinstance(node, ast.ClassDef) and not node.name.startswith("_")]
    bare = [node.name for node in classes if not ast.get_docstring(node)]
    assert len(bare) <= len(classes) / 10, bare
