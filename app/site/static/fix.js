// Rewrites a model for one target: what changed, what needs allowing, what is left, and the file.
import { button, download, failure, request, status } from "./service.js";
import { base64Bytes } from "./shared-report.js";

const EFFECTS = {
  rounding: "Results may differ within the tolerance.",
  values: "Results may differ past the tolerance.",
  interface: "This changes the model's inputs or outputs.",
};
// The summary's lines on single changes, which the lists give in full.
const LISTED = /^(Changed|With --allow):/;

function changeList(title, changes) {
  const item = ({ description, source_op: op, nodes, effect }) => {
    const cost = EFFECTS[effect] && element("span", { class: effect === "rounding" ? "quiet" : "bad" }, ` ${EFFECTS[effect]}`);
    return element("li", {}, op && element("b", {}, `${nodes.length} ${op}: `), description.replace(/\.?$/, "."), cost);
  };
  return changes.length ? [element("h4", {}, title), element("ul", {}, changes.map(item))] : [];
}

// `shapes` are query parameters. `reportOn` gives the report on another file, or null.
export function fixer(file, target, shapes, reportOn) {
  const box = element("div", { class: "fix", "aria-live": "polite" });
  const name = file.name.replace(/(\.[^.]*)?$/, `.${target}$1`);

  async function fix(allow) {
    box.replaceChildren(element("p", { class: "quiet" }, `Rewriting ${file.name} for ${target}…`));
    const asked = new URLSearchParams([["target", target], ...(allow ? [["allow", "true"]] : []), ...shapes]);
    const reply = await request("POST", `v1/models/fix?${asked}`, file);
    if (!reply.ok) return box.replaceChildren(...failure("Not fixed", reply, () => fix(allow)));
    const { supported, changes, offered, summary, content } = reply.json;
    const fixed = new Blob([base64Bytes(content)]);
    const left = changes.length && !supported ? await reportOn(fixed, name) : null;
    left?.removeAttribute("id");
    const headline = !changes.length ? "Nothing was changed" : supported ? `Fixed: ${target} takes all of it` : "Fixed in part";
    box.replaceChildren(
      status(supported || (changes.length ? null : false), headline),
      ...summary.filter((sentence) => !LISTED.test(sentence)).map((sentence) => element("p", {}, sentence)),
      ...changeList("What changed", changes),
      ...(changes.length ? [button(`Download ${name}`, () => download(name, fixed), { class: "primary" })] : []),
      ...changeList("What needs allowing", offered),
      ...(offered.length ? [button("Allow these, and fix again", () => fix(true))] : []),
      ...(left ? [element("h4", {}, "What is left"), left] : []),
      element("p", { class: "quiet small" }, "The report below is on the original file."),
    );
  }

  box.append(button(`Fix it for ${target}`, () => fix(false)));
  return box;
}
