// The try-it page: a verdict as one types, and a run on request.
import { ConfigForm } from "./config-form.js";
import { element, jsonText, request, ruleLink, status } from "./service.js";

const PAUSE_MS = 120;
const [form, verdictBox, resultBox, jsonBox, runButton] = ["_config", "_verdict", "_result", "_json", "_run"].map((id) => document.getElementById(id));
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

function suggestionButton({ change, config }) {
  const button = element("button", { type: "button", class: "suggestion" }, change);
  button.addEventListener("click", () => {
    if (config.target !== target) {
      location.search = new URLSearchParams({ op: config.op, target: config.target, config: JSON.stringify(config) });
      return;
    }
    editor.fill(config);
    verdictBox.tabIndex = -1;
    verdictBox.focus();
    edited(0);
  });
  return button;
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
  const reply = await request("POST", "v1/validate/batch", JSON.stringify({ configs: [config] }));
  if (edit !== edits) return;
  const result = reply.ok ? reply.json.results[0] : null;
  if (!result) showProblem(verdictBox, "No answer", reply.problem);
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
  setTimeout(() => {
    if (edit !== edits) return;
    if (remember) rememberInAddress({ config: JSON.stringify(config) });
    validate(config, edit);
  }, pause);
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
  const reply = await request("POST", "v1/run", JSON.stringify(config));
  if (edit !== edits) return;
  if (!reply.ok) return showProblem(resultBox, "Not run", reply.json?.failures?.[0]?.message ?? reply.problem, reply.json?.field);
  const inputs = Object.entries(config.inputs).filter(([, tensor]) => tensor);
  resultBox.replaceChildren(
    element("h2", {}, "Result"),
    ...Object.entries(reply.json.outputs).flatMap(described),
    element("details", {}, element("summary", {}, "The inputs"), inputs.flatMap(described)),
  );
}

form.addEventListener("input", () => edited(PAUSE_MS));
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
    button.closest("fieldset").remove();
    operand.querySelector("[data-add]").focus();
  }
  edited(0);
});

function configInAddress() {
  try {
    return JSON.parse(new URLSearchParams(location.search).get("config"));
  } catch {
    verdictBox.before(element("p", { class: "notice" }, "The config in this address is cut short or is not JSON, so the form starts from an example."));
    return null;
  }
}

editor.fill(configInAddress() ?? JSON.parse(form.dataset.start));
edited(0, false);
