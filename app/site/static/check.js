// The model page: a report for each chosen target.
import { counted, element, request, ruleLink, status } from "./service.js";

const [form, progress, reports] = ["_model", "_progress", "_reports"].map((id) => document.getElementById(id));
const boxes = [...form.querySelectorAll("[name=on]")];
const KINDS = { unsupported: "refused by", warning: "known fault" };
// A node's bar as [top, height]: told apart by shape as well as by colour.
const BARS = { yes: [3, 4], no: [0, 10], unknown: [4.6, 0.8] };
const MOST_NAMED = 200;
let replies = new Map();
let checks = 0;

const support = (node) => (node.supported === null ? "unknown" : node.supported ? "yes" : "no");

function strip({ nodes, stretches }) {
  const runs = [];
  nodes.forEach((node, at) => {
    if (runs.at(-1)?.kind === support(node)) runs.at(-1).count += 1;
    else runs.push({ kind: support(node), first: at, count: 1 });
  });
  const bars = runs.map(({ kind, first, count }) => {
    const [y, height] = BARS[kind];
    const title = `${nodes[first].source_op} ${nodes[first].name}${count > 1 ? ` and the next ${count - 1}` : ""}`;
    return element("rect", { class: kind, x: first, width: count, y, height }, element("title", {}, title));
  });
  const longest = stretches.reduce((most, { first, last }) => Math.max(most, last - first + 1), 0);
  const several = `${stretches.length} supported stretches, the longest`;
  const caption = longest ? `${stretches.length > 1 ? several : "One supported stretch"} of ${counted(longest, "node")}.` : "No supported stretch.";
  const picture = { class: "strip", viewBox: `0 0 ${nodes.length || 1} 10`, preserveAspectRatio: "none", role: "img", "aria-label": caption };
  const key = " Nodes run from left to right: a band is supported, a tall bar is not, and a thin line has no data.";
  return [element("svg", picture, bars), element("p", { class: "quiet" }, caption, key)];
}

function cause({ nodes, target }, each) {
  const names = each.nodes.slice(0, MOST_NAMED).map((at) => element("li", { value: at + 1 }, element("code", {}, nodes[at].name)));
  const more = each.nodes.length - names.length;
  return element(
    "div",
    { class: `finding ${each.kind}` },
    element("p", {}, element("b", {}, `${each.nodes.length} × ${each.source_op}`), ` ${KINDS[each.kind] ?? ""} `, ruleLink(each, target)),
    element("p", {}, each.message),
    each.suggestion && element("p", {}, element("b", {}, "Nearest that works: "), each.suggestion),
    element("details", {}, element("summary", {}, `Show ${counted(each.nodes.length, "node")}`), element("ol", {}, names), more && `and ${more} more`),
  );
}

function card(target, reply) {
  const parts = [element("h2", {}, target)];
  if (reply.ok) {
    const { nodes, supported, causes } = reply.json;
    const [fine, unknown] = ["yes", "unknown"].map((kind) => nodes.filter((node) => support(node) === kind).length);
    const tally = `${fine} of ${counted(nodes.length, "node")} supported${unknown ? `, ${unknown} with no data` : ""}`;
    parts.push(status(supported, tally), ...strip(reply.json), ...causes.map((each) => cause(reply.json, each)));
  } else {
    parts.push(status(false, "Not checked"), element("p", { class: "finding" }, reply.problem));
  }
  return element("section", { class: "card" }, parts);
}

async function check() {
  const [file] = form.elements.file.files;
  const targets = boxes.filter((box) => box.checked).map((box) => box.value);
  const shapes = form.elements.shapes.value.replace(/\s*([=,])\s*/g, "$1").split(/[\s;]+/).filter(Boolean);
  const [turn, known] = [++checks, replies];
  reports.replaceChildren();
  progress.textContent = !targets.length ? "Choose at least one target." : file ? `Checking ${file.name}…` : "";
  if (!file || !targets.length) return;
  for (const target of targets) {
    const query = new URLSearchParams([["target", target], ...shapes.map((shape) => ["shape", shape])]);
    const reply = known.get(target) ?? (await request("POST", `v1/models/check?${query}`, file));
    if (reply.ok) known.set(target, reply);
    if (turn !== checks) return;
    reports.append(card(target, reply));
  }
  progress.textContent = `Checked ${file.name} on ${targets.join(", ")}.`;
}

form.addEventListener("change", (event) => {
  if (event.target.type !== "checkbox") replies = new Map();
  else rememberInAddress({ on: boxes.filter((box) => box.checked).map((box) => box.value).join(",") });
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
