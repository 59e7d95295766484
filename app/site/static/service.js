// What the pages that call the service share.

export const ROOT = new URL(document.body.dataset.root, location.href);
const KEY = "opmatrix-api-key";

export function status(supported, text) {
  const [kind, sign] = supported === null ? ["unknown", "?"] : supported ? ["yes", "✓"] : ["no", "✕"];
  return element("p", { class: `status ${kind}` }, element("span", { "aria-hidden": "true" }, `${sign} `), text);
}

export function button(label, action, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", action);
  return made;
}

// A request that failed, with a way to send it again if that may help.
export function failure(title, reply, retry) {
  const mayPass = [0, 401, 408, 429].includes(reply.code) || reply.code >= 500;
  return [status(false, title), element("p", { class: "finding" }, reply.problem), ...(mayPass ? [button("Try again", retry)] : [])];
}

// `docs` is a finding's link, which may name no target.
export function ruleLink({ rule, docs }, target) {
  if (!docs?.startsWith("/operators/")) return element("code", {}, rule);
  const address = new URL(`.${docs}`, ROOT);
  address.searchParams.set("target", target);
  return element("a", { href: address }, element("code", {}, rule));
}

export function download(name, blob) {
  const address = URL.createObjectURL(blob);
  element("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

let keyAsked = null;

// Whether a key was given. The form floats, and the focus goes back, so the page stays where it is.
function askForKey() {
  const form = document.getElementById("_key");
  const [alert, focused] = [form.querySelector("[role=alert]"), document.activeElement];
  return (keyAsked ??= new Promise((resolve) => {
    const close = (isGiven) => {
      form.hidden = true;
      form.elements.key.value = "";
      focused.focus({ preventScroll: true });
      keyAsked = null;
      resolve(isGiven);
    };
    alert.textContent = sessionStorage.getItem(KEY) ? "That key was refused." : "";
    form.hidden = false;
    form.elements.key.focus({ preventScroll: true });
    form.onreset = () => close(false);
    form.onsubmit = (event) => {
      event.preventDefault();
      const key = form.elements.key.value.trim();
      // A header holds bytes, and the server reads its key as UTF-8.
      sessionStorage.setItem(KEY, String.fromCharCode(...new TextEncoder().encode(key)));
      close(true);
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
    if (reply.status === 401 && (key !== sessionStorage.getItem(KEY) || (await askForKey()))) return request(method, path, body);
    const text = await reply.text();
    const json = reply.headers.get("Content-Type")?.includes("json") ? readJson(text) : null;
    const problem = json?.detail ?? json?.title ?? `The server answered ${reply.status}.`;
    return { ok: reply.ok, code: reply.status, text, json, problem };
  } catch (error) {
    const problem = `The server could not be reached: ${error.message}`;
    return { ok: false, code: 0, text: problem, json: null, problem };
  }
}

// An integer that a double would round is a BigInt.
export function numberFrom(word) {
  return /^[+-]?\d+$/.test(word) && !Number.isSafeInteger(Number(word)) ? BigInt(word) : Number(word);
}

export const readJson = (text) => JSON.parse(text, (_, value, { source }) => (typeof value === "number" ? numberFrom(source) : value));

export const writeJson = (value, indent) => JSON.stringify(value, (_, each) => (typeof each === "bigint" ? JSON.rawJSON(String(each)) : each), indent);

// Indented, but with each list of plain values on one line.
export function jsonText(value) {
  const joined = (_, items) => `[${items.replace(/\n */g, " ")}]`;
  return writeJson(value, 2).replace(/\[\n *([^[\]{}]*)\n *\]/g, joined);
}
