// What the pages that call the service share. Text only ever enters a page as text nodes.

const ROOT = new URL(document.body.dataset.root, location.href);
const KEY = "opmatrix-api-key";

export function element(tag, attributes = {}, ...children) {
  const svg = ["svg", "rect", "title"].includes(tag);
  const made = svg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

export const counted = (number, thing) => `${number} ${thing}${number === 1 ? "" : "s"}`;

export function status(supported, text) {
  const [kind, sign] = supported === null ? ["unknown", "?"] : supported ? ["yes", "✓"] : ["no", "✕"];
  return element("p", { class: `status ${kind}` }, element("span", { "aria-hidden": "true" }, `${sign} `), text);
}

// `docs` is a finding's link, which names no target.
export function ruleLink({ rule, docs }, target) {
  if (!docs?.startsWith("/operators/")) return element("code", {}, rule);
  const address = new URL(`.${docs}`, ROOT);
  address.searchParams.set("target", target);
  return element("a", { href: address }, element("code", {}, rule));
}

let keyAsked = null;

function askForKey() {
  const form = document.getElementById("_key");
  return (keyAsked ??= new Promise((resolve) => {
    form.querySelector("[role=alert]").textContent = sessionStorage.getItem(KEY) ? "That key was refused." : "";
    form.hidden = false;
    form.elements.key.focus();
    form.onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem(KEY, form.elements.key.value.trim());
      form.reset();
      form.hidden = true;
      keyAsked = null;
      resolve();
    };
  }));
}

// Never throws: a server that cannot be reached gives an answer that says so. A 401 asks for the key and tries again.
export async function request(method, path, body) {
  const key = sessionStorage.getItem(KEY);
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  if (body) headers["Content-Type"] = body instanceof Blob ? "application/octet-stream" : "application/json";
  try {
    const reply = await fetch(new URL(`./${path.replace(/^\/+/, "")}`, ROOT), { method, headers, body });
    if (reply.status === 401) {
      await askForKey();
      return request(method, path, body);
    }
    const text = await reply.text();
    const json = reply.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : null;
    const problem = json?.detail ?? json?.title ?? `The server answered ${reply.status}.`;
    return { ok: reply.ok, code: reply.status, text, json, problem };
  } catch (error) {
    // A key that no header can hold fails here too, and must not be tried for ever.
    sessionStorage.removeItem(KEY);
    const problem = `The request could not be sent: ${error.message}`;
    return { ok: false, code: 0, text: problem, json: null, problem };
  }
}

// Indented, but with each list of plain values on one line.
export function jsonText(value) {
  const joined = (_, items) => `[${items.replace(/\n */g, " ")}]`;
  return JSON.stringify(value, null, 2).replace(/\[\n *([^[\]{}]*)\n *\]/g, joined);
}
