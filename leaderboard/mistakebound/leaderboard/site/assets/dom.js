// Shared DOM and HTTP helpers. These are classic scripts: browsers load no modules from file: URLs.
"use strict";

const getById = (id) => document.getElementById(id);
const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
const getUrl = (path) => document.body.dataset.root + path;
const getWidth = (node) => Math.max(node.clientWidth, 260);
const formatNumber = (value, digits = 3) => String(Number(value.toFixed(digits)));

// Text is only ever appended as text, so no name or log can become markup.
function populateNode(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node[key] = value;
    else if (value !== false && value != null) node.setAttribute(key, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}
const createHtml = (tag, attributes = {}, ...children) =>
  populateNode(document.createElement(tag), attributes, children);
const createSvg = (tag, attributes = {}, ...children) =>
  populateNode(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function setChildren(node, ...children) {
  node.replaceChildren();
  return populateNode(node, {}, children);
}

function showError(text) {
  setChildren(getById("error"), text && text[0].toUpperCase() + text.slice(1)).hidden = !text;
}

async function fetchJson(path, { token, body } = {}) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const method = body === undefined ? "GET" : "POST";
  const response = await fetch(getUrl(`/v1/${path}`), { method, headers, body }).catch(() => {
    throw new Error("the server is not responding");
  });
  const payload = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw Object.assign(new Error(payload.error), { status: response.status });
  return payload;
}
