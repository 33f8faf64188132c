// Loss and regret by round, against the optimum. It is drawn once; only the cursor moves.
"use strict";

function drawChart(game, { getLoss, getRegret }, width, goToRound) {
  const [left, right, top, bottom] = [38, width - 12, 14, 190];
  const roundCount = game.y.length;
  const sampleCount = Math.min(roundCount, Math.floor(width));
  const rounds = Array.from({ length: sampleCount + 1 }, (_, index) => Math.round((index * roundCount) / (sampleCount || 1)));
  const { agnostic, lies } = game.rules;
  const series = { loss: rounds.map(getLoss), regret: agnostic || lies ? rounds.map(getRegret) : [] };
  const allValues = [...series.loss, ...series.regret];
  const [low, high] = [Math.floor(Math.min(0, ...allValues)), Math.ceil(Math.max(1, game.upper ?? 0, ...allValues))];
  const scaleX = (round) => left + ((right - left) * round) / game.rules.rounds;
  const scaleY = (value) => bottom - ((bottom - top) * (value - low)) / (high - low);
  const createLine = (values, className) =>
    createSvg("polyline", { class: className, points: values.map((value, index) => `${scaleX(rounds[index])},${scaleY(value)}`).join(" ") });
  const [primary, secondary] = agnostic ? ["regret", "loss"] : ["loss", "regret"];

  // Each role has its own marker shape and row. Slips within 2 pixels share a marker.
  const slipMarkers = ["learner", "adversary"].map((role, row) => {
    const positions = new Set();
    game.slips?.[role].forEach((slip, index) => slip > MIN_SLIP && positions.add(Math.round(scaleX(index + 1) / 2) * 2));
    const triangle = row ? "m-4 -7h8l-4 8z" : "m-4 1h8l-4 -8z";
    return createSvg("path", { class: role, d: [...positions].map((x) => `M${x} ${218 + 13 * row}${triangle}`).join("") });
  });
  const cursor = createSvg("path", { class: "current", d: `M0 ${top}V${bottom}` });
  const seekRound = (event) => {
    const x = event.clientX - node.getBoundingClientRect().left;
    if (event.buttons) goToRound(Math.round(((x - left) / (right - left)) * game.rules.rounds));
  };
  const upper = game.upper ?? game.lower;
  const node = createSvg("svg", {
    class: "drawing pickable", height: 236, role: "img", "aria-label": `${primary} by round`,
    onpointerdown: seekRound, onpointermove: seekRound,
  },
    createSvg("path", { class: "border", d: `M${left} ${top}V${bottom}H${right}M${left} ${scaleY(0)}H${right}` }),
    [...new Set([low, 0, high])].map((value) => createText(left - 6, scaleY(value) + 4, String(value), "end")),
    createText(left, bottom + 14, "0"),
    createText(right, bottom + 14, `round ${game.rules.rounds.toLocaleString("en")}`, "end"),
    createSvg("path", { class: "optimal", d: `M${left} ${scaleY(game.lower)}H${right}${upper > game.lower ? `V${scaleY(upper)}H${left}` : ""}` }),
    createText(left + 6, scaleY(upper) - 4, "optimum", "start"),
    createLine(series[secondary], "secondary"), createLine(series[primary], "line"), slipMarkers, cursor);
  const legend = [
    `thick line: ${primary}`,
    series.regret.length > 0 && `thin line: ${secondary}`,
    game.slips && createHtml("span", { class: "learner" }, "▲ learner's slip"),
    game.slips && createHtml("span", { class: "adversary" }, "▼ adversary's slip"),
  ].filter(Boolean).map((item) => createHtml("span", {}, item));
  return { node, legend, moveTo: (round) => cursor.setAttribute("transform", `translate(${scaleX(round)})`) };
}
