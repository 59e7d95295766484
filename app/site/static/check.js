// The model page: a report for each chosen target.
import { element, request, ruleLink, status } from "./service.js";

const [form, progress, reports] = ["_model", "_progress", "_reports"].map((id) => document.getElementById(id));
const boxes = [...form.querySelectorAll("[name=on]")];
let checks = 0;

// The server's own document, whose template has escaped every name, less its styles, which the page may not inline.
function shown(text) {
  const report = new DOMParser().parseFromString(text.slice(text.indexOf("<article")), "text/html").querySelector("article.report");
  for (const rule of report.querySelectorAll("a[data-docs]")) {
    rule.replaceWith(ruleLink({ rule: rule.textContent, docs: rule.dataset.docs }, rule.closest("section").dataset.target));
  }
  return report;
}

async function check() {
  const [file] = form.elements.file.files;
  const targets = boxes.filter((box) => box.checked).map((box) => box.value);
  const shapes = form.elements.shapes.value.replace(/\s*([=,])\s*/g, "$1").split(/[\s;]+/).filter(Boolean);
  const turn = ++checks;
  reports.replaceChildren();
  progress.textContent = !targets.length ? "Choose at least one target." : file ? `Checking ${file.name}…` : "";
  if (!file || !targets.length) return;
  const asked = [["format", "html"], ["name", file.name], ["target", targets.join(",")], ...shapes.map((shape) => ["shape", shape])];
  const reply = await request("POST", `v1/models/check?${new URLSearchParams(asked)}`, file);
  if (turn !== checks) return;
  const parts = reply.ok ? shown(reply.text) : [status(false, "Not checked"), element("p", { class: "finding" }, reply.problem)];
  reports.append(element("section", { class: "card" }, parts));
  progress.textContent = reply.ok ? `Checked ${file.name} on ${targets.join(", ")}.` : "";
}

form.addEventListener("change", (event) => {
  if (event.target.type === "checkbox") rememberInAddress({ on: boxes.filter((box) => box.checked).map((box) => box.value).join(",") });
  check();
});

form.addEventListener("submit", (event) => event.preventDefault());

// The whole page takes a drop, so a near miss does not open the file in the browser.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop" && event.dataTransfer.files.length) {
      form.elements.file.files = event.dataTransfer.files;
      form.elements.file.dispatchEvent(new Event("change", { bubbles: true }));
    }
  });
}

const remembered = new URLSearchParams(location.search).get("on")?.split(",");
if (remembered) for (const box of boxes) box.checked = remembered.includes(box.value);
