// The try-it page: a verdict as one types, and a run on request.
import { ConfigForm, sameValue, sizeOf, statedIn } from "./config-form.js";
import { button, failure, jsonText, readJson, request, ruleLink, status, writeJson } from "./service.js";

const PAUSE_MS = 120;
// Servers refuse long addresses, but never see a fragment.
const LONGEST_QUERY = 4000;
const IDS = ["_config", "_verdict", "_result", "_json", "_run", "_applied", "_extras", "_notes"];
const [form, verdictBox, resultBox, jsonBox, runButton, appliedBox, extrasBox, notesBox] = IDS.map((id) => document.getElementById(id));
const editor = new ConfigForm(form);
const target = form.dataset.target;
// Counts the edits, so that an answer to an earlier one is dropped.
let edits = 0;

function described([name, tensor]) {
  if (Array.isArray(tensor)) return tensor.flatMap((each, index) => described([`${name}[${index}]`, each]));
  const quantization = tensor.scale == null ? "" : `, scale ${tensor.scale}, zero point ${tensor.zero_point ?? 0}`;
  const shape = tensor.shape ? ` [${tensor.shape.map((size) => size ?? "?").join(", ")}]` : "";
  const line = element("p", {}, element("code", { class: "name" }, name), ` ${tensor.dtype}${shape}${quantization}`);
  return tensor.data ? [line, element("pre", { tabindex: 0 }, inRows(tensor))] : [line];
}

function inRows({ shape, data }) {
  const words = data.map((value) => String(typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(7)) : value));
  const [length, width] = [shape.at(-1) ?? 1, words.reduce((most, word) => Math.max(most, word.length), 0)];
  return words.map((word, at) => word.padStart(width) + ((at + 1) % length ? "  " : "\n")).join("");
}

const spelled = (value) => (value === undefined ? "none" : writeJson(value).replaceAll('"', "").replaceAll(",", ", ").replace(/^(.{60}).+/, "$1…"));
const note = (text) => notesBox.append(element("p", { class: "notice" }, text));

// The page's own query names the operator and the target.
function addressOf({ op, target: on, ...config }, address = new URL(location.href)) {
  const stated = new URLSearchParams({ config: writeJson(config) });
  address.searchParams.set("op", op);
  address.searchParams.set("target", on);
  address.searchParams.delete("config");
  address.hash = "";
  if (String(stated).length > LONGEST_QUERY) address.hash = stated;
  else address.searchParams.set("config", stated.get("config"));
  return address;
}

// A suggested config has no data. What was typed goes along wherever it fills the new shape.
function withTypedData(suggested) {
  const [config, typed] = [structuredClone(suggested), editor.read({ withData: true }).inputs];
  for (const [name, tensors] of Object.entries(config.inputs ?? {})) {
    [tensors].flat().forEach((tensor, at) => {
      const data = [typed[name]].flat()[at]?.data;
      if (tensor && data?.length === sizeOf(tensor.shape)) tensor.data ??= data;
    });
  }
  return config;
}

// Every field that differs, whether or not the suggestion's sentence names it.
function changesTo(config) {
  const [before, after] = [editor.read({ withData: true }), config].map((each) => statedIn(each));
  const unstated = (field) => (field.endsWith(".zero_point") ? 0 : field.endsWith(".constant") ? false : undefined);
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((field) => {
    const [from, to] = [before, after].map((each) => each.get(field)?.value ?? unstated(field));
    return sameValue(from, to) || (from === undefined && sameValue(to, [])) ? [] : [`${field.replace(/^\w+\./, "")}: ${spelled(from)} → ${spelled(to)}`];
  });
}

function replaceConfig(config, ...said) {
  editor.fill(config);
  edited(0);
  appliedBox.replaceChildren(...said);
  verdictBox.focus({ preventScroll: true });
}

function suggestionButton({ change, config: suggested }) {
  const config = withTypedData(suggested);
  const changes = changesTo(config).join("; ");
  const apply = () => {
    if (config.target !== target) return location.assign(addressOf(config));
    const [before, earlier] = [editor.read({ withData: true }), [...appliedBox.children]];
    const undo = button("Undo", () => replaceConfig(before, ...earlier));
    replaceConfig(config, element("p", { class: "notice" }, `Changed ${changes}. `, undo));
  };
  return button([change, changes && element("small", {}, ` ${changes}`)], apply, { class: "suggestion" });
}

function showExtras() {
  const item = ([field, { value }]) => {
    const remove = () => {
      editor.extras.delete(field);
      edited(0);
    };
    return element("li", {}, element("code", {}, `${field} = ${writeJson(value).slice(0, 80)}`), " ", button("Remove", remove, { "aria-label": `Remove ${field}` }));
  };
  const items = [...editor.extras].map(item);
  extrasBox.replaceChildren(...(items.length ? [element("p", { class: "quiet" }, "The config also states:"), element("ul", {}, items)] : []));
}

function showVerdict({ supported, failures, warnings, suggestions, outputs, outcome }) {
  const finding = (kind) => (each) => element("p", { class: `finding ${kind}` }, `${each.message} `, ruleLink(each, target));
  const how = ["emulated", "composed", "fallback"].includes(outcome) ? ` (${outcome})` : "";
  const parts = [
    status(supported, `${supported === null ? "No data" : supported ? "Supported" : "Not supported"} on ${target}${how}`),
    ...failures.map(finding("")),
    ...warnings.map(finding("warning")),
    ...Object.entries(outputs).flatMap(described),
  ];
  if (suggestions.length) parts.push(element("h2", {}, "Apply a suggestion"), ...suggestions.map(suggestionButton));
  verdictBox.replaceChildren(...parts);
  editor.mark(failures.flatMap((each) => (each.rule === "types" ? editor.typeFields(suggestions[0]?.config) : each.field || [])));
}

function showProblem(box, title, detail, field) {
  box.replaceChildren(status(false, title), element("p", { class: "finding" }, detail));
  editor.mark(field ? [field] : []);
}

// A batch answers 200 even for what is no config yet, so half-typed input logs no failed request.
async function validate(config, edit) {
  const reply = await request("POST", "v1/validate/batch", writeJson({ configs: [config] }));
  if (edit !== edits) return;
  const result = reply.ok ? reply.json.results[0] : null;
  if (!result) verdictBox.replaceChildren(...failure("No answer", reply, () => edited(0)));
  else if (result.error) showProblem(verdictBox, "Not a config yet", result.error.detail, result.error.field);
  else showVerdict(result);
  if (runButton) runButton.disabled = !result?.supported;
}

function edited(pause, remember = true) {
  const edit = ++edits;
  editor.arrange();
  const config = editor.read();
  jsonBox.textContent = jsonText(config);
  resultBox.replaceChildren();
  showExtras();
  setTimeout(() => edit === edits && validate(config, edit), pause);
  if (remember) history.replaceState(null, "", addressOf(editor.read({ withData: true })));
}

async function run() {
  const edit = edits;
  let config;
  try {
    config = editor.read({ forRun: true });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return showProblem(resultBox, "Not run", error.message);
  }
  resultBox.replaceChildren(element("p", { class: "quiet" }, "Running…"));
  const reply = await request("POST", "v1/run", writeJson(config));
  if (edit !== edits) return;
  if (!reply.ok) {
    editor.mark(reply.json?.field ? [reply.json.field] : []);
    return resultBox.replaceChildren(...failure("Not run", { ...reply, problem: reply.json?.failures?.[0]?.message ?? reply.problem }, run));
  }
  const inputs = Object.entries(config.inputs).filter(([, tensor]) => tensor);
  resultBox.replaceChildren(
    element("h2", {}, "Result"),
    ...Object.entries(reply.json.outputs).flatMap(described),
    element("details", {}, element("summary", {}, "The inputs"), inputs.flatMap(described)),
  );
}

form.addEventListener("input", ({ target: control }) => {
  // An edit overrules what the config said of that field, or for a type, of that tensor.
  editor.forgetExtras(control.dataset.field.replace(/\.dtype$/, "."));
  // Undoing would now lose this edit too.
  appliedBox.replaceChildren();
  edited(PAUSE_MS);
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (runButton) run();
});
form.addEventListener("click", ({ target: button }) => {
  if (!button.matches("[data-add], [data-remove]")) return;
  const operand = button.closest("[data-operand]");
  if (button.matches("[data-add]")) {
    const last = operand.querySelector("fieldset:last-child");
    editor.addTensor(operand, last && editor.tensor(last, false)).querySelector("select").focus();
  } else {
    // The tensors after it move up, so what is said of them by position no longer holds.
    editor.forgetExtras(`${operand.dataset.section}.${operand.dataset.operand}[`);
    button.closest("fieldset").remove();
    operand.querySelector("[data-add]").focus();
  }
  edited(0);
});

function configInAddress() {
  const text = new URLSearchParams(location.hash.slice(1)).get("config") ?? new URLSearchParams(location.search).get("config");
  try {
    const config = text === null ? null : readJson(text);
    if (text === null || config.constructor === Object) return config;
  } catch {
    // Told below, as for any other text that is no config.
  }
  note("The config in this address is cut short or is no JSON object, so the form starts from an example.");
  return null;
}

function start(given) {
  const query = new URLSearchParams(location.search);
  const [op, on] = [["op", form.dataset.op], ["target", target]].map(([name, own]) => (query.get(name) ? own : (given?.[name] ?? own)));
  if (op !== form.dataset.op || on !== target) return location.replace(addressOf({ ...given, op, target: on }));
  editor.fill(given ?? readJson(form.dataset.start));
  if (!given) for (const control of editor.dataControls()) control.value = "";
  if (!given) for (const field of editor.extras.keys()) if (field.endsWith(".data")) editor.extras.delete(field);
  if (given?.op && given.op !== op) note(`The config in this address is one of ${given.op}, and is read as one of ${op}.`);
  const stated = statedIn(given ?? {});
  const made = [...statedIn(editor.read()).keys()].filter((field) => given && field.startsWith("inputs.") && !stated.has(field));
  if (made.length) note(`The config in this address lacks ${made.join(", ")}, which the form has filled in.`);
  edited(0, false);
}

start(configInAddress());
addEventListener("hashchange", () => location.hash.startsWith("#config=") && start(configInAddress()));
