// Checks a model: on all targets, or on those that are ticked.
import { fixer } from "./fix.js";
import { download, failure, request, ruleLink, status } from "./service.js";
import { articleOf, documentOf, fragmentOf, shownInAddress } from "./shared-report.js";

const [form, progress, reports, actions] = ["_model", "_progress", "_reports", "_actions"].map((id) => document.getElementById(id));
const boxes = [...form.querySelectorAll("[name=on]")];
const ticked = () => boxes.filter((box) => box.checked).map((box) => box.value);
// The files of this page's history entries. They stay in memory, and are never stored.
const files = new Map();
// `saved` is the server's own document, unless the report came from the address.
let current = { file: null, shown: null, saved: null };
// Counts the views, so that an answer to an earlier one is dropped.
let turns = 0;

const shapeParameters = (text) => text.replace(/\s*([=,])\s*/g, "$1").split(/[\s;]+/).filter(Boolean).map((shape) => ["shape", shape]);

function askReport(file, name, targets, shapes) {
  const asked = [["format", "html"], ["name", name.slice(-256)], ["target", targets], ...shapeParameters(shapes)];
  return request("POST", `v1/models/check?${new URLSearchParams(asked)}`, file);
}

// Less the document's styles, which the page may not inline.
const articleText = (text) => text.slice(text.indexOf("<article"));

function linked(article) {
  for (const rule of article.querySelectorAll("section a[data-docs]")) {
    rule.replaceWith(ruleLink({ rule: rule.textContent, docs: rule.dataset.docs }, rule.closest("section").dataset.target));
  }
  return article;
}

function display(said, ...parts) {
  progress.textContent = said;
  reports.replaceChildren(...(parts.length ? [element("section", { class: "card" }, parts)] : []));
  actions.hidden = !current.shown;
  document.body.classList.toggle("has-model", Boolean(said || parts.length));
  document.getElementById("_chosen").textContent = ticked().join(", ") || "all";
}

function show() {
  const { file, shown } = current;
  const article = linked(articleOf(shown.html));
  const sections = [...article.querySelectorAll("section[data-target]")];
  const where = sections.length > 3 ? `${sections.length} targets` : sections.map((each) => each.dataset.target).join(", ");
  const shapes = shown.shapes && `, with ${shown.shapes}`;
  for (const section of file ? sections : []) {
    const [target, shaped] = [section.dataset.target, shapeParameters(shown.shapes)];
    const reportOn = async (fixed, name) => {
      const reply = await askReport(fixed, name, target, shown.shapes);
      return reply.ok ? linked(articleOf(articleText(reply.text))).querySelector("section") : null;
    };
    if (!section.querySelector("h3 .is-yes")) section.querySelector("h3").after(fixer(file, target, shaped, reportOn));
  }
  if (!sections.length) display("", status(false, "Not checked"), article);
  else if (file) display(`Checked ${shown.name} on ${where}${shapes}.`, article);
  else display(`This report on ${shown.name}${shapes} comes from the address. Choose the file to check it anew, or to fix it.`, article);
}

async function check() {
  const [{ file }, turn, shapes] = [current, ++turns, form.elements.shapes.value.trim()];
  current = { file, shown: null, saved: null };
  history.replaceState(history.state, "", location.pathname + location.search);
  display(`Checking ${file.name}…`);
  const reply = await askReport(file, file.name, ticked().join(",") || "all", shapes);
  const shown = reply.ok && { name: file.name, shapes, html: articleText(reply.text) };
  const fragment = shown && (await fragmentOf(shown));
  if (turn !== turns) return;
  if (!shown) return display("", ...failure(`Not checked: ${file.name}`, reply, check));
  current = { file, shown, saved: reply.text };
  history.replaceState(history.state, "", fragment);
  show();
}

function choose(file) {
  // A shape belongs to the model that it was typed for. After a reload, that is known by its name alone.
  if (current.file || (current.shown && current.shown.name !== file.name)) form.elements.shapes.value = "";
  const id = `${performance.timeOrigin}/${files.size}`;
  files.set(id, file);
  history.pushState({ id }, "", location.pathname + location.search);
  current = { file };
  // On a phone, the list of targets would push the answer off the screen.
  if (matchMedia("(max-width: 44rem)").matches) form.querySelector("details").open = false;
  check();
}

async function restore() {
  const [turn, file] = [++turns, files.get(history.state?.id) ?? null];
  const on = new URLSearchParams(location.search).get("on")?.split(",");
  for (const box of boxes) box.checked = on ? on.includes(box.value) : box.defaultChecked;
  try {
    const shown = await shownInAddress();
    if (turn !== turns) return;
    if (shown || current.file || current.shown) form.elements.shapes.value = shown?.shapes ?? "";
    current = { file, shown, saved: null };
    if (shown) show();
    else if (file) check();
    else display("");
  } catch {
    current = { file: null, shown: null, saved: null };
    display("", status(false, "No report"), element("p", { class: "finding" }, "The report in this address is cut short or damaged. Choose the file again."));
  }
}

form.addEventListener("change", ({ target: control }) => {
  if (control.type === "file") {
    if (control.files.length) choose(control.files[0]);
    // So that the same file, once edited, can be chosen again.
    control.value = "";
    return;
  }
  if (control.type === "checkbox") rememberInAddress({ on: ticked().join(",") || "all" });
  document.getElementById("_chosen").textContent = ticked().join(", ") || "all";
  if (current.file) check();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (current.file && current.shown && current.shown.shapes !== form.elements.shapes.value.trim()) check();
});

// The address holds the report, so a link within it must leave the address alone.
document.addEventListener("click", (event) => {
  const link = current.shown && event.target.closest("a[href^='#']");
  const place = link && document.getElementById(link.hash.slice(1));
  if (!place) return;
  event.preventDefault();
  place.tabIndex = -1;
  place.focus({ preventScroll: true });
  place.scrollIntoView();
});

const share = document.getElementById("_share");
share.hidden = !navigator.clipboard;
share.addEventListener("click", () => copyWith(share, location.href));
document.getElementById("_save").addEventListener("click", async () => {
  const { shown, saved } = current;
  download(`${shown.name}.html`, new Blob([saved ?? (await documentOf(shown))], { type: "text/html" }));
});

// The whole page takes a drop, so a near miss does not open the file in the browser.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop" && event.dataTransfer.files.length) choose(event.dataTransfer.files[0]);
  });
}

addEventListener("popstate", restore);
const early = form.elements.file.files[0];
if (early) choose(early);
else restore();
