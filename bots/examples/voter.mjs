// A weighted vote over the class's table, using only the published protocol.
// node voter.mjs [ws://127.0.0.1:8765/v1/bot]   (Node 20 needs --experimental-websocket)
const socket = new WebSocket(process.argv[2] ?? "ws://127.0.0.1:8765/v1/bot");
const send = (message) => socket.send(JSON.stringify(message));
const tables = {};
let table, weights, column;

const hello = { type: "hello", protocol: 1, name: "voter", version: "1", role: "learner" };
const isPrivate = /^(wss:|ws:\/\/127\.0\.0\.1[:/])/.test(socket.url);
const token = isPrivate ? process.env.MISTAKEBOUND_TOKEN : undefined;
socket.onopen = () => send({ ...hello, token, arenas: "ask", tables: true });
socket.onerror = () => console.error("cannot reach the server");
socket.onclose = () => console.log("the connection is closed");
socket.onmessage = ({ data }) => {
  const message = JSON.parse(data);
  const { type, game, round } = message;
  if (type === "welcome") {
    for (const { name, rules, table } of message.arenas)
      if (table && rules.predictions !== "proper") tables[name] = table;
    send({ type: "enter", arenas: Object.keys(tables) });
    console.log(`playing as ${message.name} in ${Object.keys(tables).join(", ")}`);
  } else if (type === "start") {
    table = tables[message.arena];
    weights = table.rows.map(() => 1);
  } else if (type === "predict") {
    if (round > 1) weights = weights.map((w, h) => (column[h] === message.last_y ? w : w / 8));
    const index = table.points.findIndex((x) => String(x) === String(message.x));
    column = table.rows.map((row) => Number(row[index]));
    const vote = weights.reduce((sum, w, h) => sum + (column[h] ? w : -w), 0);
    send({ type, game, round, p: vote >= 0 ? 1 : 0 });
  } else if (type === "error") console.error(message.message);
};
