// A model's report in the page's address, which is all that Back, a reload and a link to a colleague need.
import { ROOT } from "./service.js";

const PREFIX = "#report=";
const MOST_BYTES = 32 << 20;
const TAGS = new Set("article section div p h2 h3 a b span code details summary ol li table thead tbody tr th td svg rect title".split(" "));
const ATTRIBUTES = new Set("class role aria-label tabindex scope value open data-target data-docs viewBox preserveAspectRatio x y width height".split(" "));

export const base64Bytes = (text) => Uint8Array.from(atob(text), (each) => each.charCodeAt(0));

export async function fragmentOf(shown) {
  const packed = new Blob([JSON.stringify(shown)]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  return PREFIX + btoa(Array.from(bytes, (each) => String.fromCharCode(each)).join("")).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

// Null if the address has none. Throws if it is damaged.
export async function shownInAddress() {
  if (!location.hash.startsWith(PREFIX)) return null;
  const bytes = base64Bytes(location.hash.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/"));
  const reader = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).getReader();
  const parts = [];
  for (let size = 0, read; !(read = await reader.read()).done; parts.push(read.value)) {
    if ((size += read.value.length) > MOST_BYTES) throw new RangeError("too large");
  }
  const { name, shapes, html } = JSON.parse(await new Blob(parts).text());
  return { name: String(name), shapes: String(shapes), html: String(html) };
}

// Anyone can write an address, so only what a report is made of is kept. Throws if there is no report.
export function articleOf(html) {
  const article = new DOMParser().parseFromString(html, "text/html").querySelector("article.report");
  for (const each of [article, ...article.querySelectorAll("*")]) {
    if (!TAGS.has(each.localName)) each.remove();
    for (const { name, value } of [...each.attributes]) {
      const isAnchor = (name === "id" && value.startsWith("on-")) || (name === "href" && value.startsWith("#on-"));
      if (!ATTRIBUTES.has(name) && !isAnchor) each.removeAttribute(name);
    }
  }
  return article;
}

// As the server writes it, for a report that came from an address.
export async function documentOf({ name, html }) {
  const styles = await (await fetch(new URL("static/report.css", ROOT))).text();
  const head = `<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">${element("title", {}, name).outerHTML}`;
  return `<!doctype html>\n<html lang="en"><head>${head}<style>${styles}</style></head><body class="report-alone">${articleOf(html).outerHTML}</body></html>\n`;
}
