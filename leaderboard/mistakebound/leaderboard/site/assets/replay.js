// The replay widget. The cost of a step does not depend on the number of rounds.
"use strict";

const MIN_SLIP = 0.00005;
const MAX_DRAWN_EXAMPLES = 200;
const createStat = (value, name) => createHtml("p", { class: "stat" }, createHtml("b", {}, value), name);

class Replay {
  constructor(root, onRound = () => {}) {
    Object.assign(this, { root, onRound, round: 0, onPick: null, pendingPoint: null });
    const createButton = (text, title, onclick) =>
      createHtml("button", { class: "secondary", type: "button", title, "aria-label": title, onclick }, text);
    this.slider = createHtml("input", { type: "range", min: 0, "aria-label": "Round", oninput: () => this.goToRound(+this.slider.value) });
    this.playButton = createButton("Play", "Play or pause", () => this.togglePlayback());
    this.slipButtons = [
      createButton("‹ Slip", "Previous slip", () => this.goToSlip(-1)),
      createButton("Slip ›", "Next slip", () => this.goToSlip(1)),
    ];
    for (const name of ["layoutBox", "chartBox", "gameSummary"]) this[name] = createHtml("div");
    for (const name of ["layoutLegend", "chartLegend"]) this[name] = createHtml("div", { class: "legend legend-items" });
    this.roundSummary = createHtml("div", { class: "round-summary", "aria-live": "polite" });
    this.slipList = createHtml("div", { "aria-live": "polite" });
    this.stats = createHtml("div", { class: "stats" });
    this.counter = createHtml("output", { "aria-live": "off" });
    this.controls = createHtml("div", { class: "card controls" },
      createButton("‹", "Previous round", () => this.goToRound(this.round - 1)), this.playButton,
      createButton("›", "Next round", () => this.goToRound(this.round + 1)), this.slipButtons, this.slider, this.counter);
    this.hint = createHtml("p", { class: "legend wide-only" },
      "Keys: ← and → step, Home and End jump, N and P go to the next and the previous slip. The URL links to this round.");
    this.sections = [
      this.gameSummary, this.controls,
      createHtml("div", { class: "two-columns" },
        createHtml("section", { class: "card" }, this.roundSummary, this.layoutBox, this.layoutLegend, this.slipList),
        createHtml("section", { class: "card" }, this.stats, this.chartBox, this.chartLegend)),
      this.hint,
    ];
    addEventListener("resize", () => this.game && this.loadGame(this.game, this.round));
    addEventListener("keydown", (event) => this.game && !this.controls.hidden && this.handleKey(event));
  }

  loadGame(game, round) {
    if (!this.root.contains(this.controls)) setChildren(this.root, this.sections);
    this.game = game;
    this.cumulativeLosses = new Float64Array(game.y.length + 1);
    game.losses.forEach((loss, index) => (this.cumulativeLosses[index + 1] = this.cumulativeLosses[index] + loss));
    this.chart = this.createChart(getWidth(this.chartBox));
    setChildren(this.chartBox, this.chart.node);
    setChildren(this.chartLegend, this.chart.legend);
    setChildren(this.layoutLegend, this.createLegend());
    setChildren(this.gameSummary, this.renderSummary());
    const hasSlips = game.slips && Object.keys(game.slips.notes).length > 0;
    this.slipButtons.forEach((button) => (button.hidden = !hasSlips));
    this.slider.max = game.y.length;
    this.goToRound(round);
  }

  createChart(width) {
    const accessors = { getLoss: (index) => this.cumulativeLosses[index], getRegret: (index) => this.getRegret(index) };
    return drawChart(this.game, accessors, width, (index) => this.goToRound(index));
  }

  createLegend() {
    return createLayoutLegend(this.game.shape, this.game.rules);
  }

  renderSummary() {
    const { slips, forfeit, score, rules } = this.game;
    if (score === undefined) return null;
    const formatTotal = (role) => formatNumber(slips[role].reduce((sum, slip) => sum + slip, 0));
    const optimum = `Perfect play scores ${this.game.optimum}. `;
    const arePredictionsHidden = ["hidden", "proper"].includes(rules.predictions);
    if (slips) return createHtml("p", {}, optimum, "The ", createHtml("b", { class: "learner" }, `learner gave away ${formatTotal("learner")}`),
      ", and the ", createHtml("b", { class: "adversary" }, `adversary ${formatTotal("adversary")}`), ".");
    if (forfeit) return createHtml("p", { class: "notice" }, `The ${forfeit.by} forfeits in ${forfeit.reason}`);
    return createHtml("p", {}, optimum, arePredictionsHidden ? "Slips are for games in which the adversary sees each prediction."
      : rules.labels !== "binary" || rules.loss !== "absolute" ? "Slips are for games with binary labels and absolute loss."
      : "There are no slips, because this game is beyond the solver's reach.");
  }

  getFrame(round) {
    return this.game.frames.findLast((frame) => frame.round <= round);
  }

  // Between two frames of a long game, the loss of the best hypothesis is interpolated linearly.
  getRegret(round) {
    const { frames, y, regret } = this.game;
    const previousFrame = this.getFrame(round);
    const finalFrame = regret === undefined ? previousFrame : { round: y.length, best: this.cumulativeLosses[y.length] - regret };
    const nextFrame = frames.find((frame) => frame.round >= round) ?? finalFrame;
    const fraction = (round - previousFrame.round) / (nextFrame.round - previousFrame.round || Infinity);
    return this.cumulativeLosses[round] - previousFrame.best - fraction * (nextFrame.best - previousFrame.best);
  }

  goToRound(round) {
    const { game } = this;
    this.round = round = Math.max(0, Math.min(game.y.length, round));
    this.showRound(round);
    this.slider.value = round;
    this.counter.value = `Round ${round.toLocaleString("en")} of ${game.rules.rounds.toLocaleString("en")}`;
    this.chart.moveTo(round);
    this.onRound(round);
  }

  showRound(round) {
    const { game } = this;
    const frame = this.getFrame(round);
    const getLastExamples = (maxCount) => {
      const from = Math.max(0, round - maxCount);
      return game.x.slice(from, round).map((x, index) => [x, game.y[from + index]]);
    };
    const sample = [...new Map(getLastExamples(MAX_DRAWN_EXAMPLES).map((example) => [`${example[0]}/${Math.round(example[1])}`, example])).values()];
    const view = {
      layout: game.shape, rules: game.rules, frame, sample, recent: getLastExamples(10), width: getWidth(this.layoutBox),
      x: this.pendingPoint ?? game.x[round - 1], isPending: this.pendingPoint != null, bestPoint: game.slips?.best_x[round - 1],
    };
    const isStale = frame.round < round;
    setChildren(this.layoutBox, drawLayout(view, this.onPick),
      isStale && createHtml("p", { class: "legend" }, `The class is drawn as it was after round ${frame.round.toLocaleString("en")}.`));
    const { agnostic, lies } = game.rules;
    setChildren(this.stats, createStat(formatNumber(this.cumulativeLosses[round], 2), "loss"),
      (agnostic || lies > 0) && createStat((isStale ? "≈" : "") + formatNumber(this.getRegret(round), 2), "regret"),
      createStat(game.optimum, "optimum"),
      frame.left && createStat(frame.left, frame.left === "1" ? "hypothesis left" : "hypotheses left"));
    const [roundSummary, slips] = this.renderRound(round);
    setChildren(this.roundSummary, roundSummary);
    setChildren(this.slipList, slips);
  }

  renderRound(round) {
    const { x, p, y, slips, announced, rules, losses } = this.game;
    if (!round) return [
      createHtml("p", {}, "Before the first round."),
      announced && createHtml("p", {}, `Announced: ${announced.slice(0, 40).map(formatPoint).join(" ")}${announced.length > 40 ? " …" : ""}`),
    ];
    const index = round - 1;
    const difference = Math.abs(p[index] - y[index]);
    const createBold = (text, role) => createHtml("b", { class: role }, text);
    const resultText = difference === 1 ? createHtml("span", { class: "error" }, "✗ a mistake") : difference ? `off by ${formatNumber(difference)}` : "✓ right";
    const roundSummary = createHtml("p", {}, "Point ", createBold(formatPoint(x[index]), "adversary"), ", predicted ",
      createBold(formatNumber(p[index]), "learner"), ", labelled ", createBold(formatNumber(y[index]), "adversary"), ": ", resultText,
      rules.loss !== "absolute" && `, with a ${rules.loss} loss of ${formatNumber(losses[index])}`);
    const roles = slips ? ["learner", "adversary"].filter((role) => slips[role][index] > MIN_SLIP) : [];
    return [roundSummary, roles.map((role) => {
      const notes = (slips.notes[round] ?? []).filter(([by]) => by === role).map(([, note]) => `It ${note}. `);
      const bestMove = slips.best_x[index] == null ? `label ${1 - y[index]}` : `point ${formatPoint(slips.best_x[index])}`;
      return createHtml("p", { class: `slip ${role}` }, createBold(`The ${role} slips. `, role),
        notes.length ? notes : `It gave away ${formatNumber(slips[role][index])}. `,
        createBold(`Better: ${role === "learner" ? `predict ${formatNumber(slips.best_p[index], 4)}` : bestMove}.`));
    })];
  }

  goToSlip(step) {
    const { slips, y } = this.game;
    for (let index = this.round - 1 + step; slips && index >= 0 && index < y.length; index += step)
      if (Math.max(slips.learner[index], slips.adversary[index]) > MIN_SLIP) return this.goToRound(index + 1);
  }

  togglePlayback() {
    const roundCount = this.game.y.length;
    if (!this.timer && this.round === roundCount) this.goToRound(0);
    const advance = () => (this.round < roundCount ? this.goToRound(this.round + Math.ceil(roundCount / 300)) : this.togglePlayback());
    this.timer = this.timer ? clearInterval(this.timer) : setInterval(advance, Math.max(100, Math.min(900, 30000 / roundCount)));
    this.playButton.textContent = this.timer ? "Pause" : "Play";
  }

  handleKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("select, input:not([type=range])")) return;
    const action = {
      arrowleft: () => this.goToRound(this.round - 1), arrowright: () => this.goToRound(this.round + 1),
      home: () => this.goToRound(0), end: () => this.goToRound(Infinity),
      n: () => this.goToSlip(1), p: () => this.goToSlip(-1),
    }[event.key.toLowerCase()];
    if (action) event.preventDefault();
    action?.();
  }
}
