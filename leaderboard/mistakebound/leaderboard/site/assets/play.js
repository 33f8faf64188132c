// Manual play: a client of the bot protocol that prompts the visitor for each move.
"use strict";

const setupForm = getById("setup");
const moveForm = getById("move");
const replay = new Replay(getById("replay"));
let arenas = [];
let socket;

const listOpponents = (arena) => arena.house[setupForm.side.value === "learner" ? "adversary" : "learner"];

function setOptions(select, names, preferred = []) {
  const selectedName = [select.value, ...preferred].find((name) => names.includes(name)) ?? names[0];
  setChildren(select, names.map((name) => createHtml("option", { value: name, selected: name === selectedName }, name)));
}

// Omits the arenas in which the visitor would have to propose a hypothesis or announce points.
function updateSetupForm() {
  const isLearner = setupForm.side.value === "learner";
  const playable = arenas.filter((arena) =>
    listOpponents(arena).length && (isLearner ? arena.rules.predictions !== "proper" : arena.rules.announce === "none"));
  setOptions(setupForm.arena, playable.map(({ name }) => name));
  const arena = playable.find(({ name }) => name === setupForm.arena.value);
  setOptions(setupForm.house, arena ? listOpponents(arena) : [], ["optimal", "minimax"]);
  setupForm.querySelector("button").disabled = !arena;
}

const createButton = (text, action, disabled = false) => createHtml("button", { type: "button", onclick: action, disabled }, text);

function createUnitInput(name, verb, isBinary, send, legal = [0, 1]) {
  const buttons = [0, 1].map((value) => createButton(`${verb} ${value}`, () => send(value), !legal.includes(value)));
  if (isBinary) return buttons;
  const input = createHtml("input", { type: "number", min: 0, max: 1, step: "any", value: 0.5, required: true, "aria-label": name });
  moveForm.onsubmit = (event) => (event.preventDefault(), send(+input.value));
  return [buttons, "or", input, createHtml("button", {}, `${verb} this`)];
}

function createPointInput(layout, send) {
  const createInput = (attributes, index) =>
    createHtml("input", { type: "number", required: true, value: 0, "aria-label": `Coordinate ${index}`, ...attributes });
  let inputs, readPoint;
  if (layout.domain.length) {
    inputs = layout.domain.map((size, index) => createInput({ min: 0, max: size - 1, value: Math.floor(size / 2) }, index));
    readPoint = () => (layout.width ? inputs.map((input) => +input.value) : +inputs[0].value);
  } else if (layout.bits) {
    const checkboxes = Array.from({ length: layout.width }, () => createHtml("input", { type: "checkbox" }));
    inputs = [createHtml("span", { class: "bits" }, checkboxes.map((checkbox, index) => createHtml("label", {}, checkbox, String(index))))];
    readPoint = () => checkboxes.map((checkbox) => +checkbox.checked);
  } else if (layout.kind === "matrix") {
    inputs = [createHtml("select", { "aria-label": "Point" }, layout.points.map((x) => createHtml("option", {}, formatPoint(x))))];
    readPoint = () => layout.points[inputs[0].selectedIndex];
  } else {
    const range = layout.kind === "bars" ? { min: 0, max: 1 } : {};
    inputs = Array.from({ length: layout.width ?? 1 }, (_, index) => createInput({ step: "any", ...range }, index));
    readPoint = () => (layout.width ? inputs.map((input) => +input.value) : +inputs[0].value);
  }
  moveForm.onsubmit = (event) => (event.preventDefault(), send(readPoint()));
  return [inputs, createHtml("button", {}, "Show this point")];
}

async function promptForMove(request, session) {
  const { type, game: id, round, x, p, legal } = request;
  const { game } = await fetchJson(`live/${session}`);
  if (!game) return;
  const sendMove = (move) => {
    moveForm.querySelectorAll("button").forEach((button) => (button.disabled = true));
    replay.onPick = null;
    socket.send(JSON.stringify({ type, game: id, round, ...move }));
  };
  const pickPoint = (point) => replay.onPick && sendMove({ x: point });
  Object.assign(replay, { pendingPoint: x, onPick: type === "pick" ? pickPoint : null });
  replay.loadGame(game, Infinity);
  const clickHint = ["line", "grid", "matrix"].includes(game.shape.kind) ? ", or click it in the picture" : "";
  const { predictions, labels, loss } = game.rules;
  const lossHint = loss === "absolute" ? "" : ` The loss is ${loss}.`;
  const [question, inputs] = {
    predict: () => [`The point is ${formatPoint(x)}. What is its label?`,
      createUnitInput("Probability of 1", "Predict", predictions === "label", (value) => sendMove({ p: value }))],
    pick: () => [`Choose a point${clickHint}.`, createPointInput(game.shape, pickPoint)],
    label: () => [`${p === null ? "The prediction is hidden" : `The learner predicts ${formatNumber(p)}`} at ${formatPoint(x)}. Which label?`,
      createUnitInput("Label", "Label", labels === "binary", (value) => sendMove({ y: value }), legal)],
  }[type]();
  const stopButton = createHtml("button", { type: "button", class: "secondary", onclick: () => sendMove({ type: "resign", reason: "stopped" }) }, "Stop and review");
  setChildren(moveForm, createHtml("p", { "aria-live": "polite" }, createHtml("b", {}, `Round ${round} of ${game.rules.rounds}. `), question, lossHint),
    createHtml("div", { class: "actions" }, inputs, stopButton)).hidden = false;
  moveForm.querySelector("input, select, button:enabled").focus({ preventScroll: true });
}

function setControlsVisible(isVisible) {
  replay.controls.hidden = replay.hint.hidden = !isVisible;
  moveForm.hidden = true;
}

// The page comes from the server, so it opts into every rule of the arena that it plays.
const listExtensions = (rules) => Object.entries(rules).flatMap(([key, value]) => [key, `${key}=${value}`.split(":")[0]]);

function startGame(event) {
  event.preventDefault();
  showError("");
  if (socket) Object.assign(socket, { onclose: null, onmessage: null }).close();
  setControlsVisible(false);
  const role = setupForm.side.value;
  const extensions = listExtensions(arenas.find(({ name }) => name === setupForm.arena.value).rules);
  const hello = { type: "hello", protocol: 1, name: "visitor", version: "1", role, legal: true, extensions };
  let session;
  socket = new WebSocket(new URL(getUrl("/v1/bot"), location.href).href.replace("http", "ws"));
  socket.onopen = () =>
    socket.send(JSON.stringify({ ...hello, arenas: [setupForm.arena.value], practice: setupForm.house.value, by_hand: true }));
  socket.onclose = () => (setControlsVisible(true), showError("the connection is closed; start again"));
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "welcome") session = message.session;
    else if ("round" in message) promptForMove(message, session).catch((error) => showError(error.message));
    else if (message.type === "error" || message.type === "review") {
      socket.onclose = null;
      setControlsVisible(true);
      if (!message.replay) return showError(message.message ?? "the house bot failed; start again");
      Object.assign(replay, { pendingPoint: null, onPick: null });
      const firstSlipIndex = message.replay.slips?.[role].findIndex((slip) => slip > MIN_SLIP) ?? -1;
      replay.loadGame(message.replay, firstSlipIndex < 0 ? Infinity : firstSlipIndex + 1);
      replay.slider.focus({ preventScroll: true });
    }
  };
}

setupForm.onchange = updateSetupForm;
setupForm.onsubmit = startGame;
fetchJson("tournament").then((tournament) => ((arenas = tournament.arenas), updateSetupForm()), (error) => showError(error.message));
