// The game page: a stored game, with its round in the URL fragment, or a live game that is polled.
"use strict";

function showStoredGame(game) {
  const getLinkedRound = () => Number(location.hash.match(/^#round=(\d+)$/)?.[1] ?? 0);
  let timer;
  const replay = new (game.rules.dataset ? DataReplay : Replay)(getById("replay"), (round) => {
    clearTimeout(timer); // Browsers rate-limit history.replaceState.
    timer = setTimeout(() => round === getLinkedRound() || history.replaceState(null, "", `#round=${round}`), 150);
  });
  replay.loadGame(game, game.rules.dataset && !location.hash ? Infinity : getLinkedRound());
  addEventListener("hashchange", () => replay.goToRound(getLinkedRound()));
}

async function showLiveGame(key) {
  const replay = new Replay(getById("replay"));
  for (; getById("finished-notice").hidden; await sleep(1)) {
    const { game } = await fetchJson(`live/${key}`).catch(() => ({}));
    const isAtLastRound = !replay.game || replay.round === replay.game.y.length;
    if (game) replay.loadGame(game, isAtLastRound ? Infinity : replay.round);
    getById("finished-notice").hidden = game !== null;
  }
}

if (getById("replay-data")) showStoredGame(JSON.parse(getById("replay-data").textContent));
else showLiveGame(getById("replay").dataset.key);
