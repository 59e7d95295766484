// Moves a config into and out of the try-it form.
import { numberFrom, writeJson } from "./service.js";

const MOST_VALUES = 4096;

// What is no number is passed on as typed, for the service to name the field.
function parsed({ value, dataset: { kind } }) {
  if (!value.trim()) return undefined;
  if (kind === "bool") return ["true", "false"].includes(value) ? value === "true" : value;
  if (!["numbers", "list", "pairs"].includes(kind)) return value;
  const words = value.split(/[\s,;×[\]()]+|(?<=\d)x(?=\d)/).filter(Boolean);
  const items = words.map((word) => (Number.isFinite(Number(word)) ? numberFrom(word) : word));
  if (kind === "pairs") return items.flatMap((_, at) => (at % 2 ? [] : [items.slice(at, at + 2)]));
  return kind === "numbers" && items.length === 1 ? items[0] : items;
}

function written(value) {
  if (!Array.isArray(value)) return String(value ?? "");
  return value.map((item) => (Array.isArray(item) ? `[${written(item)}]` : item)).join(", ") || "[]";
}

// A choice that a list lacks is added to it, for the service to refuse by name.
function setValue(control, value) {
  const text = written(value);
  if (control.options && ![...control.options].some((option) => option.value === text)) control.append(new Option(text));
  control.value = text;
}

const isGroup = (value) => typeof value === "object" && value !== null && (!Array.isArray(value) || value.some((item) => item?.constructor === Object));
export const sizeOf = (shape) => [shape].flat().reduce((size, each) => size * Number(each), 1);
export const sameValue = (one, other) => writeJson([one].flat(Infinity)) === writeJson([other].flat(Infinity));

// Each value that a config states, by its field: `inputs.src[0].shape`.
export function statedIn(group, path = [], field = "") {
  const found = Object.entries(group).flatMap(([key, value]) => {
    const [inner, place] = Array.isArray(group) ? [Number(key), `${field}[${key}]`] : [key, field ? `${field}.${key}` : key];
    if (isGroup(value)) return [...statedIn(value, [...path, inner], place)];
    return value == null || ["op", "target"].includes(place) ? [] : [[place, { path: [...path, inner], value }]];
  });
  return new Map(found);
}

function put(group, [key, ...rest], value) {
  const inner = Object.hasOwn(group, key) && typeof group[key] === "object" ? group[key] : typeof rest[0] === "number" ? [] : {};
  Object.defineProperty(group, key, { value: rest.length ? put(inner, rest, value) : value, enumerable: true, writable: true, configurable: true });
  return group;
}

export class ConfigForm {
  constructor(form) {
    this.form = form;
    // What a config states and no control shows. It is sent along, so the verdict is on all that was given.
    this.extras = new Map();
    this.operands = [...form.querySelectorAll("[data-operand]")];
    this.attributes = [...form.querySelectorAll("[data-attribute]")];
    this.capabilities = [...form.querySelectorAll("[data-capability]")];
    for (const control of this.attributes) control.dataset.field = `attrs.${control.dataset.attribute}`;
  }

  addTensor(operand, tensor) {
    const fieldset = operand.querySelector("template").content.firstElementChild.cloneNode(true);
    for (const control of fieldset.querySelectorAll("[data-key]")) {
      if (tensor?.[control.dataset.key] != null && tensor[control.dataset.key] !== false) setValue(control, tensor[control.dataset.key]);
    }
    operand.querySelector("div").append(fieldset);
    return fieldset;
  }

  fill(config) {
    for (const operand of this.operands) {
      const { section, operand: name, variadic } = operand.dataset;
      const tensors = [config[section]?.[name] ?? []].flat();
      const optional = variadic !== undefined && section === "outputs";
      operand.querySelector("div").replaceChildren();
      for (const tensor of tensors.length || optional ? tensors : [null]) this.addTensor(operand, tensor);
    }
    for (const control of this.attributes) setValue(control, config.attrs?.[control.dataset.attribute] ?? control.dataset.default);
    for (const box of this.capabilities) box.checked = config.capabilities?.includes?.(box.dataset.capability) ?? true;
    this.arrange();
    this.extras = new Map();
    const held = statedIn(this.read({ withData: true }));
    const isHeld = (field, value) => (held.has(field) ? sameValue(held.get(field).value, value) : field.endsWith(".constant") && value === false);
    const isList = (field, value) => field.startsWith("outputs.") && sameValue(value, []);
    this.extras = new Map([...statedIn(config)].filter(([field, { value }]) => !isHeld(field, value) && !isList(field, value)));
  }

  forgetExtras(start) {
    const isPart = /[.[]$/.test(start);
    for (const field of this.extras.keys()) if (isPart ? field.startsWith(start) : field === start) this.extras.delete(field);
  }

  // Those of the data that no verdict reads.
  dataControls() {
    return [...this.form.querySelectorAll("[data-key=data]:not([data-decides-shape])")];
  }

  // Names each control after its field, and hides those that its tensor's type has no use for.
  arrange() {
    const quantization = (fieldset) => fieldset.querySelector("select").selectedOptions[0]?.dataset.quantization;
    const kinds = [...this.form.querySelectorAll("[data-section=inputs] fieldset")].map(quantization);
    for (const operand of this.operands) {
      const { section, operand: name, variadic } = operand.dataset;
      operand.querySelectorAll("fieldset").forEach((fieldset, index) => {
        const place = variadic === undefined ? name : `${name}[${index}]`;
        const stated = quantization(fieldset);
        const possible = stated ? [stated] : section === "outputs" ? kinds : [];
        const used = {
          dtype: true,
          scale: possible.some((kind) => kind && kind !== "none"),
          zero_point: possible.includes("asymmetric"),
          axis: stated === "per_channel",
        };
        fieldset.querySelector("legend").textContent = place;
        for (const control of fieldset.querySelectorAll("[data-key]")) {
          control.dataset.field = `${section}.${place}.${control.dataset.key}`;
          control.parentElement.hidden = !(used[control.dataset.key] ?? possible.length);
        }
      });
    }
  }

  tensor(fieldset, withData) {
    const tensor = {};
    for (const control of fieldset.querySelectorAll("label:not([hidden]) [data-key]")) {
      const { key, decidesShape } = control.dataset;
      if (key !== "data" || withData || decidesShape !== undefined) tensor[key] = parsed(control);
    }
    if (!fieldset.closest("[data-section=inputs]")) return tensor.dtype || !("optional" in fieldset.dataset) ? tensor : undefined;
    return tensor.dtype ? { ...tensor, shape: tensor.shape ?? [] } : undefined;
  }

  runnableTensor(fieldset) {
    const tensor = this.tensor(fieldset, true);
    if (!tensor?.shape || !fieldset.querySelector("[data-key=data]")) return tensor;
    const length = sizeOf(tensor.shape);
    if (length > MOST_VALUES) {
      throw new RangeError(`${fieldset.querySelector("legend").textContent} has ${length} values; this page runs up to ${MOST_VALUES} a tensor.`);
    }
    // Positive reals suit every function, and 0 and 1 also serve as indices and conditions.
    const real = fieldset.querySelector("select").selectedOptions[0].dataset.float !== undefined;
    const made = (_, at) => (real ? (at % 6) + 1 : tensor.scale ? at % 6 : at % 2);
    return { ...tensor, data: tensor.data ?? Array.from({ length }, made) };
  }

  // Throws RangeError if a config for a run would be too large.
  read({ forRun = false, withData = false } = {}) {
    const config = { op: this.form.dataset.op, target: this.form.dataset.target, inputs: {}, outputs: {}, attrs: {} };
    for (const operand of this.operands) {
      const { section, operand: name, variadic } = operand.dataset;
      const tensors = [...operand.querySelectorAll("fieldset")].map((each) => (forRun ? this.runnableTensor(each) : this.tensor(each, withData)));
      config[section][name] = variadic === undefined ? tensors[0] : tensors;
    }
    for (const control of this.attributes) config.attrs[control.dataset.attribute] = parsed(control);
    const present = this.capabilities.filter((box) => box.checked);
    if (present.length < this.capabilities.length) config.capabilities = present.map((box) => box.dataset.capability);
    for (const { path, value } of this.extras.values()) put(config, path, value);
    return config;
  }

  // A field names a control, something inside one (`shape[1]`), a whole tensor, or a member of every tensor of a list.
  mark(fields) {
    const inside = (inner, outer) => inner === outer || inner.startsWith(`${outer}.`) || inner.startsWith(`${outer}[`);
    for (const control of this.form.querySelectorAll("[data-field]")) {
      const own = control.dataset.field;
      const faulty = fields.some((field) => inside(field, own) || inside(own, field) || own.replace(/\[\d+\]/, "") === field);
      control.setAttribute("aria-invalid", faulty);
      if (faulty) control.setAttribute("aria-describedby", "_verdict");
      else control.removeAttribute("aria-describedby");
    }
  }

  // The type fields that a suggestion would change; all that are stated, if it changes none.
  typeFields(suggested) {
    const stated = [...this.form.querySelectorAll("[data-key=dtype]")].filter((control) => control.value);
    const changed = stated.filter((control) => {
      const { section, operand } = control.closest("[data-operand]").dataset;
      return suggested && [suggested[section]?.[operand]].flat()[0]?.dtype !== control.value;
    });
    return (changed.length ? changed : stated).map((control) => control.dataset.field);
  }
}
