// Draws a hypothesis class after one round. Each renderer takes a view, and returns its height, its
// SVG marks and, if points can be clicked, getPointAt.
"use strict";

const CELL_CLASSES = { 0: "label-0", 1: "label-1", "?": "undecided" };
const isSamePoint = (a, b) => String(a) === String(b);
const createRect = (x, y, width, height, className, ...title) =>
  createSvg("rect", { x, y, width, height, class: className }, title);
const createText = (x, y, text, anchor = "middle", className = null) =>
  createSvg("text", { x, y, "text-anchor": anchor, class: className }, text);
const createCircle = (cx, cy, radius, className) => createSvg("circle", { cx, cy, r: radius, class: className });

function formatPoint(x) {
  if (!Array.isArray(x)) return String(x);
  const bits = x.length > 2 && x.every((value) => value === 0 || value === 1);
  const text = bits ? x.join("") : `[${x.map((value) => formatNumber(value, 2)).join(", ")}]`;
  return text.length > 48 ? `${text.slice(0, 47)}…` : text;
}

// Draws the points from first to last. The gap between two drawn points with different labels is undecided.
function drawLineSegment({ layout, frame, sample, x, isPending, bestPoint, width }, top, first, last) {
  const scaleX = (point) => 12 + ((width - 24) * (point - first)) / (last - first + 1);
  const runs = [];
  const appendRun = (cell, from, to) => {
    if (to < first || from > last || from > to) return;
    if (runs.at(-1)?.cell === cell) runs.at(-1).to = Math.min(to, last);
    else runs.push({ cell, from: Math.max(from, first), to: Math.min(to, last) });
  };
  layout.points.forEach((point, i) => {
    const cell = frame.cells[i];
    if (i) appendRun(cell === frame.cells[i - 1] ? cell : "?", layout.points[i - 1] + 1, point - 1);
    appendRun(cell, point, point);
  });
  const isVisible = (point) => point != null && point >= first && point <= last;
  const marks = [
    runs.map(({ cell, from, to }) => createRect(scaleX(from), top + 36, Math.max(scaleX(to + 1) - scaleX(from), 1), 40, CELL_CLASSES[cell])),
    createRect(12, top + 36, width - 24, 40, "border"),
    createText(12, top + 112, String(first), "start"),
    createText(width - 12, top + 112, String(last), "end"),
    // Label 1 is drawn above the line, and label 0 below.
    sample.filter(([point]) => isVisible(point)).map(([point, y]) => {
      const [cx, cy] = [scaleX(point + 0.5), top + (y >= 0.5 ? 25 : 87)];
      return [createCircle(cx, cy, 8, "example"), createText(cx, cy + 4, formatNumber(y, 0), "middle", "strong")];
    }),
    [[bestPoint, "best-point"], [x, "current"]].filter(([point]) => isVisible(point)).map(([point, className]) =>
      createSvg("path", { d: `M${scaleX(point + 0.5)} ${top + 33}v46`, class: className })),
    isPending && isVisible(x) && createText(scaleX(x + 0.5), top + 28, `${x}?`, "middle", "strong"),
  ];
  const getPointAt = (left) => Math.max(first, Math.min(last, Math.floor(first + ((left - 12) / (width - 24)) * (last - first + 1))));
  return { marks, getPointAt, runs };
}

function drawLine(view) {
  const size = view.layout.domain[0];
  const overview = drawLineSegment(view, 0, 0, size - 1);
  const undecidedRuns = overview.runs.filter(({ cell }) => cell === "?");
  if (size <= 64 || view.rules.agnostic) return { height: 120, ...overview };
  const [from, to] = undecidedRuns.length ? [undecidedRuns[0].from, undecidedRuns.at(-1).to] : [overview.runs[0].to, overview.runs[0].to];
  const margin = Math.ceil((to - from + 1) / 6) + 3;
  const zoomed = drawLineSegment(view, 140, Math.max(0, from - margin), Math.min(size - 1, to + margin));
  return {
    height: 260,
    marks: [...overview.marks, createText(12, 145, "Closer, where the class is undecided", "start"), ...zoomed.marks],
    getPointAt: (left, top) => (top < 130 ? overview : zoomed).getPointAt(left),
  };
}

function drawGrid({ layout, frame, sample, x, bestPoint, width }) {
  const [columns, rows] = layout.domain;
  const cellSize = Math.min((width - 40) / columns, 340 / rows, 44);
  const [drawnColumnCount, drawnRowCount] = [0, 1].map((axis) => new Set(layout.points.map((point) => point[axis])).size);
  const [cellWidth, cellHeight, left] = [(cellSize * columns) / drawnColumnCount, (cellSize * rows) / drawnRowCount, (width - cellSize * columns) / 2];
  const getCentre = ([i, j]) => [left + (i + 0.5) * cellSize, 4 + (rows - j - 0.5) * cellSize];
  const radius = Math.max(6, cellSize * 0.3);
  return {
    height: cellSize * rows + 24,
    marks: [
      layout.points.map((_, k) =>
        createRect(left + Math.floor(k / drawnRowCount) * cellWidth, 4 + (drawnRowCount - 1 - (k % drawnRowCount)) * cellHeight, cellWidth - 1, cellHeight - 1, CELL_CLASSES[frame.cells[k]])),
      sample.map(([point, y]) => {
        const [cx, cy] = getCentre(point);
        return [createCircle(cx, cy, radius, "example"), createText(cx, cy + 4, formatNumber(y, 0), "middle", "strong")];
      }),
      bestPoint && createCircle(...getCentre(bestPoint), radius + 4, "best-point"),
      x && createCircle(...getCentre(x), radius + 3, "current"),
      [0, columns - 1].map((i) => createText(getCentre([i, 0])[0], cellSize * rows + 19, String(i))),
      [0, rows - 1].map((j) => createText(left - 5, getCentre([0, j])[1] + 4, String(j), "end")),
    ],
    getPointAt: (px, py) => [[(px - left) / cellSize, columns], [rows - (py - 4) / cellSize, rows]].map(
      ([coordinate, size]) => Math.max(0, Math.min(size - 1, Math.floor(coordinate)))),
  };
}

const isEliminated = (rules, loss) => !rules.agnostic && loss > rules.lies;

function drawMatrix({ layout, frame, rules, x, bestPoint, width }) {
  const left = 12 + 7 * Math.max(...layout.names.map((name) => name.length));
  const cellWidth = Math.min((width - left - 50) / layout.points.length, 34);
  const cellHeight = Math.max(13, Math.min(26, 360 / layout.rows.length));
  const [right, bottom] = [left + cellWidth * layout.points.length, 20 + cellHeight * layout.rows.length];
  const highlightColumn = (point, className) => {
    const k = layout.points.findIndex((other) => isSamePoint(other, point));
    return k >= 0 && createRect(left + k * cellWidth - 1, 19, cellWidth + 1, bottom - 19, className);
  };
  return {
    height: bottom + 4,
    marks: [
      layout.points.map((point, k) =>
        cellWidth > 8 * formatPoint(point).length + 2 && createText(left + (k + 0.5) * cellWidth, 12, formatPoint(point))),
      createText(right + 8, 12, "loss", "start"),
      layout.rows.map((row, i) =>
        createSvg("g", { class: isEliminated(rules, frame.losses[i]) && "eliminated" },
          createText(left - 6, 24 + (i + 0.5) * cellHeight, layout.names[i], "end"),
          [...row].map((cell, k) => createRect(left + k * cellWidth, 20 + i * cellHeight, cellWidth - 1, cellHeight - 1, CELL_CLASSES[cell])),
          createText(right + 8, 24 + (i + 0.5) * cellHeight, formatNumber(frame.losses[i], 1), "start", "strong"))),
      highlightColumn(bestPoint, "best-point"),
      highlightColumn(x, "current"),
    ],
    getPointAt: (px) => layout.points[Math.max(0, Math.min(layout.points.length - 1, Math.floor((px - left) / cellWidth)))],
  };
}

function drawBars({ layout, frame, rules, x, width }) {
  const cellWidth = Math.min((width - 56) / layout.hypotheses.length, 80);
  const maxLoss = Math.max(rules.lies + 1, ...frame.losses);
  const marks = layout.hypotheses.map((expert, i) => {
    const [left, loss] = [56 + i * cellWidth, frame.losses[i]];
    const height = (150 * loss) / maxLoss + 2;
    return createSvg("g", { class: isEliminated(rules, loss) && "eliminated" },
      createRect(left + 1, 172 - height, cellWidth - 3, height, "label-1"),
      cellWidth > 14 && [
        createText(left + cellWidth / 2, 166 - height, formatNumber(loss, cellWidth > 30 ? 1 : 0), "middle", "strong"),
        createText(left + cellWidth / 2, 188, String(expert)),
        x && createText(left + cellWidth / 2, 208, formatNumber(x[expert], cellWidth > 30 ? 2 : 0), "middle", "strong"),
      ]);
  });
  const titles = [[168, "loss"], [188, "expert"], [208, "advice"]];
  return { height: 216, marks: [marks, titles.map(([y, text]) => createText(0, y, text, "start"))] };
}

// Lists the most recent examples, for a class that is too large to draw.
function drawNumbers({ layout, recent, width }) {
  const count = Math.min(layout.width ?? 1, 64);
  const cellWidth = Math.min((width - 70) / count, layout.bits ? 22 : 64);
  const marks = recent.map(([point, y], i) => [
    [point].flat().slice(0, count).map((value, k) =>
      layout.bits ? createRect(k * cellWidth, 20 + i * 20, cellWidth - 1, 19, CELL_CLASSES[value])
        : cellWidth > 36 && createText((k + 1) * cellWidth - 6, 34 + i * 20, formatNumber(value, 2), "end")),
    createText(count * cellWidth + 24, 34 + i * 20, formatNumber(y, 2), "middle", "strong"),
  ]);
  return { height: 230, marks: [createText(0, 12, "The last points", "start"), createText(count * cellWidth + 24, 12, "label"), marks] };
}

function drawLayout(view, onPick) {
  const renderers = { line: drawLine, grid: drawGrid, matrix: drawMatrix, bars: drawBars, numbers: drawNumbers };
  const { height, marks, getPointAt } = renderers[view.layout.kind](view);
  const hatch = { id: "hatch", width: 8, height: 8, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" };
  const isPickable = onPick && getPointAt;
  return createSvg("svg", {
    class: `drawing ${view.layout.kind}-layout${isPickable ? " pickable" : ""}`,
    height,
    role: "img",
    "aria-label": `The class, drawn as ${view.layout.kind}`,
    onclick(event) {
      const { left, top } = this.getBoundingClientRect();
      if (isPickable) onPick(getPointAt(event.clientX - left, event.clientY - top));
    },
  }, createSvg("pattern", hatch, createSvg("path", { d: "M4 0v8", class: "hatch" })), marks);
}

function createLayoutLegend({ kind, whole: isComplete }, rules) {
  const createSwatch = (cell, text) => createHtml("span", {}, createHtml("i", { class: `swatch ${CELL_CLASSES[cell]}` }), text);
  const labelCaption = rules.agnostic ? "the best hypothesis so far says" : "must be labelled";
  const fadedCaption = !rules.agnostic && "Faded ones are ruled out.";
  const legend = {
    matrix: [createSwatch(1, "label 1"), createSwatch(0, "label 0"), "A row is a hypothesis.", fadedCaption],
    bars: [fadedCaption],
    numbers: [],
  }[kind] ?? [createSwatch(1, `${labelCaption} 1`), createSwatch(0, `${labelCaption} 0`), !rules.agnostic && createSwatch("?", "can still go either way")];
  return [...legend, !isComplete && "Only part of the class is drawn."].filter(Boolean).map((item) => createHtml("span", {}, item));
}
