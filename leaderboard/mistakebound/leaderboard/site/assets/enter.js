// Login, upload and logs. The token is kept in sessionStorage and sent only in the Authorization header.
"use strict";

const fetchWithToken = (path, body) => fetchJson(path, { token: sessionStorage.getItem("token"), body });
const createHandler = (action) => (event) => {
  event?.preventDefault();
  showError("");
  return action(event?.target).catch((error) => showError(error.message));
};
let openSubmissionId;

async function showAccount() {
  const canAuthenticate = sessionStorage.getItem("token") || (await fetchJson("tournament")).guests;
  const account = canAuthenticate && (await fetchWithToken("me").catch((error) => (sessionStorage.removeItem("token"), showError(error.message))));
  getById("login-panel").hidden = Boolean(account);
  getById("account-panel").hidden = !account;
  getById("details").hidden = true;
  if (!account) return;
  getById("logout").hidden = !sessionStorage.getItem("token");
  setChildren(getById("account-summary"), "You are ", createHtml("b", {}, account.account), account.alias && `, and in public ${account.alias}`, ".",
    account.closes && ` Your deadline is ${new Date(account.closes).toLocaleString()}.`);
  await showSubmissionList();
}

async function showSubmissionList() {
  const { submissions } = await fetchWithToken("submissions");
  const createRow = ({ id, bot, created, status }) => createHtml("tr", {},
    createHtml("td", { class: "name" }, bot),
    createHtml("td", { class: "text muted wide-only" }, new Date(created).toLocaleString()),
    createHtml("td", { class: `text${status === "rejected" ? " error" : ""}` }, status),
    createHtml("td", {}, createHtml("button", { class: "link-button", onclick: createHandler(() => showSubmission(id)) }, "Trial and logs")));
  setChildren(getById("uploads"), createHtml("table", {}, createHtml("tbody", {}, submissions.map(createRow))));
}

function renderFailure({ reason, scene: context, log }) {
  return [
    createHtml("p", { class: "error" }, context && `In ${context.arena} against ${context.opponent}, `, reason),
    context?.x && createHtml("p", {}, `The point was ${context.x}.`),
    context?.sample.length > 0 && createHtml("p", {}, `The last rounds, as (x, y): ${context.sample.join(" ")}`),
    log && createHtml("pre", { tabindex: 0 }, log),
  ];
}

async function showSubmission(id) {
  openSubmissionId = id;
  const { bot, shown: displayName, status, trial, logs } = await fetchWithToken(`submissions/${id}`);
  if (openSubmissionId !== id) return;
  const botUrl = getUrl(`/bots/${displayName.split("/").map(encodeURIComponent).join("/")}`);
  setChildren(getById("details"),
    createHtml("h2", {}, `${bot} is ${status === "pending" ? "playing its trial" : status}`),
    status === "accepted" && createHtml("p", {}, `It passed ${trial.games.length} trial games. `, createHtml("a", { href: botUrl }, "See its rank and its games"), "."),
    trial?.skipped.length > 0 && createHtml("p", {}, `It does not enter ${trial.skipped.join(", ")}.`),
    trial?.failures.map(renderFailure),
    status === "rejected" && createHtml("p", { class: "muted" }, `It ran on Python ${trial.python}.`),
    logs.map(({ arena, opponent, forfeit, text }) => [
      createHtml("h3", {}, `In ${arena} against ${opponent}`),
      forfeit && createHtml("p", { class: "error" }, `It forfeited in ${forfeit}`),
      text && createHtml("pre", { tabindex: 0 }, text),
    ]),
    status === "accepted" && !logs.length && createHtml("p", { class: "muted" }, "It has printed nothing in ranked games."),
  ).hidden = false;
  getById("details").scrollIntoView({ block: "nearest" });
  if (status !== "pending") return showSubmissionList();
  await sleep(0.5);
  if (openSubmissionId === id) await showSubmission(id);
}

getById("login").onsubmit = createHandler(async (form) => {
  sessionStorage.setItem("token", form.token.value.trim());
  form.reset();
  await showAccount();
});
getById("logout").onclick = createHandler(async () => {
  sessionStorage.removeItem("token");
  openSubmissionId = null;
  setChildren(getById("new-token")).hidden = true;
  await showAccount();
});
getById("upload").onsubmit = createHandler(async (form) => {
  const [file] = form.file.files;
  const query = new URLSearchParams({ file: file.name, name: form.bot.value.trim() });
  const { id } = await fetchWithToken(`submissions?${query}`, file);
  form.reset();
  await showSubmission(id);
});
getById("signup")?.addEventListener("submit", createHandler(async (form) => {
  const { token } = await fetchJson(`accounts?${new URLSearchParams({ name: form.account.value.trim() })}`, { body: "" });
  sessionStorage.setItem("token", token);
  setChildren(getById("new-token"), "Keep this token. It is shown only now: ", createHtml("code", {}, token)).hidden = false;
  await showAccount();
}));
createHandler(showAccount)();
