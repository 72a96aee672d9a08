"""Draws trees from left to right, a row for each leaf, on a page that grows so that the text need not shrink."""

import heapq
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch
from matplotlib.textpath import text_to_path

from preabridge.errors import InputError
from preabridge.policy.model import Model
from preabridge.policy.tree import Tree
from preabridge.policy.words import condition, outcome, rules_below
from preabridge.support.files import written_whole
from preabridge.support.terminal import printable
from preabridge.support.wording import counted

MOST_TREES, MOST_ROWS, MOST_BRANCHES, USUAL_DEPTH, MOST_DEPTH = 12, 40, 8, 6, 12
LETTERS_A_LINE, MOST_LINES = 34, 3
# Lengths are in points.
FONT, LINE, PADDING, ROW_GAP, COLUMN_GAP, TITLE, MARGIN = 10, 13, 6, 7, 26, 34, 14
COLOURS = ("#a6cee3", "#fdd9a0", "#b8e0b0", "#f7b6c2", "#d5c4e8", "#f5f0a0", "#a8e0d8", "#dcc5b0")
# Dollar signs are not mathematics, and an SVG file keeps its text as text.
STYLE: Any = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none", "svg.hashsalt": "policy"}


@dataclass
class Box:
    heading: list[str]
    details: list[str]
    level: int
    policy: str | None = None  # set on leaves, which are coloured by it
    cut: bool = False
    children: list["Box"] = field(default_factory=list)
    middle: float = 0

    @property
    def height(self) -> float:
        return LINE * len(self.heading + self.details) + PADDING

    @property
    def width(self) -> float:
        widths = [_width(line, "bold") for line in self.heading] + [_width(line) for line in self.details]
        return max(widths) + 2 * PADDING


def _width(line: str, weight: str = "normal", size: int = FONT) -> float:
    font = FontProperties(size=size, weight=weight)
    return 1.04 * float(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0])


def _wrapped(text: str) -> list[str]:
    lines = textwrap.wrap(printable(text), LETTERS_A_LINE) or [""]
    # The end of a condition is what tells it from its neighbours.
    return lines if len(lines) <= MOST_LINES else [f"{lines[0]} ...", *lines[1 - MOST_LINES :]]


def _opened(tree: Tree, depth: int) -> dict[int, list[int]]:
    """The nodes whose branches are drawn, with those branches. The most populous go first, while rows last."""
    opened, rows, waiting = {}, 1, [(0, 0, 0)]
    while waiting:
        _, position, level = heapq.heappop(waiting)
        children = list(tree.nodes[position].branches.values())
        if not children or level == depth:
            continue
        most = MOST_BRANCHES if position else MOST_ROWS - 1
        drawn = sorted(sorted(children, key=lambda child: -tree.nodes[child].users)[:most])
        rows += len(drawn) - (len(drawn) == len(children))
        if rows > MOST_ROWS:
            break
        opened[position] = drawn
        for child in drawn:
            heapq.heappush(waiting, (-tree.nodes[child].users, child, level + 1))
    return opened


def _boxes(model: Model, tree: Tree, depth: int) -> list[Box]:
    """Each parent before its children, from the top of the page down."""
    opened, rules = _opened(tree, depth), rules_below(tree)

    def branch(position: int, heading: str, level: int) -> list[Box]:  # no deeper than MOST_DEPTH
        node = tree.nodes[position]
        if position not in opened:
            policy, support = outcome(tree, node)
            details = _wrapped(policy)
            details[-1] += f": {support}"
            details += [f"{rules[position]:,} rules below"] if node.branches else []
            return [Box(_wrapped(heading), details, level, policy, cut=bool(node.branches))]
        parts = [branch(child, condition(model, node, tree.parents[child][1]), level + 1) for child in opened[position]]
        if hidden := set(node.branches.values()) - set(opened[position]):
            users = counted(sum(tree.nodes[child].users for child in hidden), "user")
            parts.append([Box([counted(len(hidden), "rarer value")], [users], level + 1, cut=True)])
        box = Box(_wrapped(heading), [counted(node.users, "user")], level, children=[part[0] for part in parts])
        return [box, *(below for part in parts for below in part)]

    return branch(0, "all users", 0)


def _draw_tree(axes: Axes, boxes: list[Box], top: float, colours: dict[str, str]) -> tuple[float, float]:
    """Returns the right and bottom edges."""
    row = max(box.height for box in boxes) + ROW_GAP
    for box in boxes:
        if not box.children:
            box.middle, top = top + row / 2, top + row
    for box in reversed(boxes):
        if box.children:
            box.middle = (box.children[0].middle + box.children[-1].middle) / 2
    left: float = MARGIN
    for level in range(max(box.level for box in boxes) + 1):
        column = [box for box in boxes if box.level == level]
        width = max(box.width for box in column)
        for box in column:
            _draw_box(axes, box, left, width, "white" if box.policy is None else colours[box.policy])
        left += width + COLUMN_GAP
    return left - COLUMN_GAP, top


def _draw_box(axes: Axes, box: Box, left: float, width: float, colour: str) -> None:
    top, right = box.middle - box.height / 2, left + width
    frame = FancyBboxPatch((left, top), width, box.height, "round,pad=0,rounding_size=4")
    frame.set(facecolor=colour, edgecolor="#555555", linewidth=0.8, linestyle="--" if box.cut else "-")
    axes.add_patch(frame)
    for number, line in enumerate(box.heading + box.details):
        weight = "bold" if number < len(box.heading) else "normal"
        axes.text(left + PADDING, top + LINE * (number + 1), line, size=FONT, weight=weight)
    for child in box.children:
        across = [right, right + COLUMN_GAP / 2, right + COLUMN_GAP / 2, right + COLUMN_GAP]
        axes.plot(across, [box.middle, box.middle, child.middle, child.middle], color="#555555", linewidth=0.8)


def draw(model: Model, trees: list[Tree], path: Path, depth: int | None) -> None:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("png", "svg"):
        raise InputError(f"A drawing's name must end in .png or .svg, and {path.name} does not.")
    if len(trees) > MOST_TREES:
        raise InputError(f"A drawing holds up to {MOST_TREES} trees, not {len(trees)}. Choose with --attribute.")
    if depth is not None and depth > MOST_DEPTH:
        raise InputError(f"A drawing goes down to a depth of {MOST_DEPTH}. The printed tree has no limit.")
    pages = [_boxes(model, tree, depth or USUAL_DEPTH) for tree in trees]
    policies = dict.fromkeys(policy for tree in model.trees for policy in tree.policies)
    colours = {policy: COLOURS[number % len(COLOURS)] for number, policy in enumerate(policies)}
    with matplotlib.rc_context(STYLE):
        figure = Figure()
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        width = height = 0.0
        for tree, boxes in zip(trees, pages, strict=True):
            title = f"{' '.join(_wrapped(tree.attribute))}: {counted(rules_below(tree)[0], 'rule')}"
            title += " (dashed boxes sum up what is not drawn)" if any(box.cut for box in boxes) else ""
            axes.text(MARGIN, height + TITLE - 8, title, size=FONT + 3, weight="bold")
            right, height = _draw_tree(axes, boxes, height + TITLE, colours)
            width = max(width, right, MARGIN + _width(title, "bold", FONT + 3))
        width, height = width + MARGIN, height + MARGIN
        axes.set(xlim=(0, width), ylim=(height, 0))
        figure.set_size_inches(width / 72, height / 72)
        with written_whole(path) as (draft,):
            figure.savefig(draft, format=kind, dpi=110, metadata={"Date": None} if kind == "svg" else None)
