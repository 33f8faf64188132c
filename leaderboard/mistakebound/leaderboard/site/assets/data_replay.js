// The replay of a game on data: the forecasts by round, the regret against each expert, and its maximum.
"use strict";

const WINDOW_ROUNDS = 60;
const LISTED_COLUMNS = 6;

// Five significant digits at any scale. A compact number has three, for an axis.
function formatValue(value, isCompact = false) {
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e12)) return value.toExponential(isCompact ? 2 : 4);
  if (isCompact && size >= 1e6) return value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
  return (value || 0).toLocaleString("en", size >= 1e4 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 5 });
}

// Returns the scales and the axes of a plot that covers `values` from round `first` to round `last`.
function createPlotArea(values, [first, last], width, height) {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  if (low === high) high += Math.abs(high) || 1;
  const [left, right, top, bottom] = [66, width - 12, 10, height - 20];
  const scaleX = (round) => left + ((right - left) * (round - first)) / (last - first || 1);
  const scaleY = (value) => bottom - ((bottom - top) * (value - low)) / (high - low);
  const hasZero = low < 0 && high > 0;
  const ticks = [low, high, ...(hasZero && Math.min(-low, high) > (high - low) / 10 ? [0] : [])];
  const axes = [
    createSvg("path", { class: "border", d: `M${left} ${top}V${bottom}H${right}${hasZero ? `M${left} ${scaleY(0)}H${right}` : ""}` }),
    ticks.map((value) => createText(left - 6, scaleY(value) + 4, formatValue(value, true), "end")),
  ];
  const roundTicks = [createText(left, bottom + 15, first.toLocaleString("en")), createText(right, bottom + 15, `round ${last.toLocaleString("en")}`, "end")];
  const toPoints = (pairs) => pairs.map(([round, value]) => `${scaleX(round)},${scaleY(value)}`).join(" ");
  return { left, right, top, bottom, scaleX, scaleY, axes, roundTicks, toPoints };
}

const createDrawing = (height, label, attributes, ...marks) =>
  createSvg("svg", { class: "drawing", height, role: "img", "aria-label": label, ...attributes }, marks);

// Draws the labels and the predictions of the last rounds, over the range of the experts' forecasts.
function drawRecentRounds(game, round, width) {
  const first = Math.max(1, round - WINDOW_ROUNDS + 1);
  const rounds = Array.from({ length: round - first + 1 }, (_, index) => first + index);
  const [labels, predictions] = [game.y, game.p].map((series) => rounds.map((number) => [number, series[number - 1]]));
  const ranges = game.ranges.slice(first - 1, round).map((range, index) => [first + index, ...range]);
  const values = [...(game.label === null ? [] : labels), ...predictions, ...ranges].flatMap(([, ...numbers]) => numbers);
  const last = Math.min(first + WINDOW_ROUNDS - 1, game.rules.rounds);
  const { scaleX, scaleY, axes, roundTicks, toPoints } = createPlotArea(values, [first, last], width, 250);
  return createDrawing(250, "The last rounds", {}, axes, roundTicks,
    createSvg("path", { class: "forecasts", d: ranges.map(([number, low, high]) => `M${scaleX(number)} ${scaleY(low)}V${scaleY(high)}`).join("") }),
    createSvg("polyline", { class: "line", points: toPoints(predictions) }),
    createCircle(scaleX(round), scaleY(game.p[round - 1]), 4, "learner"),
    game.label !== null && labels.map(([number, y]) => createCircle(scaleX(number), scaleY(y), 2.5, "adversary")));
}

function drawExpertRegrets({ columns }, { regrets }, x, width) {
  const { left, right, bottom, scaleY, axes } = createPlotArea([0, ...regrets], [0, 1], width, 150);
  const barWidth = Math.min((right - left) / columns.length, 90);
  const maxCharacters = Math.floor(barWidth / 8);
  return createDrawing(150, "The regret against each expert", {}, axes, regrets.map((regret, index) => {
    const [barLeft, isAsleep] = [left + index * barWidth, x?.[index] === null];
    const title = createSvg("title", {}, `${columns[index]}: ${formatValue(regret)}${isAsleep ? ", asleep" : ""}`);
    return createSvg("g", { class: isAsleep && "eliminated" },
      createRect(barLeft + 1, scaleY(Math.max(regret, 0)), Math.max(barWidth - 2, 1), Math.abs(scaleY(regret) - scaleY(0)) + 1, regret > 0 ? "adversary" : "learner", title),
      maxCharacters > 5 && createText(barLeft + barWidth / 2, bottom + 15,
        columns[index].length > maxCharacters ? `${columns[index].slice(0, maxCharacters - 1)}…` : columns[index]));
  }));
}

// Lists the experts against which the regret is largest, or the first features.
function createColumnTable({ columns, label }, { regrets }, x) {
  const indices = [...columns.keys()].sort((a, b) => (regrets[b] ?? 0) - (regrets[a] ?? 0)).slice(0, LISTED_COLUMNS);
  const headings = regrets.length ? ["best experts", label === null ? "loss" : "forecast", "regret against it"] : ["feature", "value"];
  const formatCell = (index) => (!x ? "–" : x[index] === null ? createHtml("small", {}, "asleep") : formatValue(x[index]));
  return createHtml("table", {},
    createHtml("thead", {}, createHtml("tr", {}, headings.map((text, index) => createHtml("th", { class: !index && "text" }, text)))),
    createHtml("tbody", {}, indices.map((index) => createHtml("tr", {},
      createHtml("th", { scope: "row", class: "name" }, columns[index]), createHtml("td", {}, formatCell(index)),
      regrets.length > 0 && createHtml("td", {}, formatValue(regrets[index]))))));
}

class DataReplay extends Replay {
  loadGame(game, round) {
    this.hint.textContent = "Keys: ← and → step, and Home and End jump. The URL links to this round.";
    this.expertBox ??= this.chartLegend.insertAdjacentElement("afterend", createHtml("div"));
    super.loadGame(game, round);
  }

  createChart(width) {
    const { frames, rules } = this.game;
    const curve = frames.map(({ round, regret }) => [round, regret]);
    const { left, right, top, bottom, scaleX, axes, roundTicks, toPoints } = createPlotArea(curve.map(([, regret]) => regret), [0, rules.rounds], width, 190);
    const cursor = createSvg("path", { class: "current", d: `M0 ${top}V${bottom}` });
    const seekRound = ({ buttons, clientX }) =>
      buttons && this.goToRound(Math.round(((clientX - node.getBoundingClientRect().left - left) / (right - left)) * rules.rounds));
    const node = createDrawing(190, "regret by round", { class: "drawing pickable", onpointerdown: seekRound, onpointermove: seekRound },
      axes, roundTicks, createSvg("polyline", { class: "line", points: toPoints(curve) }), cursor);
    return { node, legend: "The regret by round.", moveTo: (round) => cursor.setAttribute("transform", `translate(${scaleX(round)})`) };
  }

  createLegend() {
    const { label, frames, columns, column_count: columnCount } = this.game;
    return [
      createHtml("span", { class: "learner" }, label === null ? "line: the learner's loss" : "line: prediction"),
      label !== null && createHtml("span", { class: "adversary" }, `dots: ${label}`),
      frames[0].regrets.length > 0 && createHtml("span", {}, "grey: the range of the experts that are awake"),
      columns.length < columnCount && createHtml("span", {}, `Only ${columns.length} of the ${columnCount} columns are shown.`),
    ];
  }

  renderSummary() {
    const { forfeit, score, regret } = this.game;
    if (forfeit) return createHtml("p", { class: "notice" }, `The ${forfeit.by} forfeits in ${forfeit.reason}`);
    return score < regret && createHtml("p", { class: "notice" }, "The score is capped at that of a forfeit.");
  }

  showRound(round) {
    const { game } = this;
    const [frame, index] = [this.getFrame(round), round - 1];
    const [x, hasExperts, isStale] = [game.x[index], frame.regrets.length > 0, frame.round < round];
    const createBold = (value, role) => createHtml("b", { class: role }, formatValue(value));
    const createNote = (text) => createHtml("p", { class: "legend" }, text);
    const asleepCount = x?.filter((value) => value === null).length;
    setChildren(this.roundSummary, createHtml("p", {}, !round ? "Before the first round." : [
      game.label !== null && ["Predicted ", createBold(game.p[index], "learner"), `, and ${game.label} was `, createBold(game.y[index], "adversary"), ". "],
      `The loss is ${formatValue(game.losses[index])}.`, asleepCount > 0 && ` Asleep: ${asleepCount} of ${x.length} experts.`,
    ]));
    setChildren(this.layoutBox, round > 0 && drawRecentRounds(game, round, getWidth(this.layoutBox)));
    setChildren(this.slipList, createColumnTable(game, frame, x),
      x === null && createNote(`A replay of this size has the forecasts of only ${game.frames.length - 1} rounds.`));
    setChildren(this.stats, createStat(formatValue(this.cumulativeLosses[round]), "loss"), createStat((isStale ? "≈" : "") + formatValue(frame.regret), "regret"));
    setChildren(this.expertBox, hasExperts && [
      drawExpertRegrets(game, frame, x, getWidth(this.chartBox)),
      createNote(`The regret against each expert after round ${frame.round.toLocaleString("en")}, over the rounds in which it is awake. A faded one is asleep.`),
    ]);
  }
}
