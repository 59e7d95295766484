// The API page: sends an example, and shows what came back.
import { jsonText, request, status } from "./service.js";

for (const form of document.querySelectorAll("form.send")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const { path, body } = form.elements;
    const reply = await request(form.dataset.method, path.value, body?.value);
    const text = element("pre", { tabindex: 0 }, reply.json ? jsonText(reply.json) : reply.text);
    form.lastElementChild.replaceChildren(status(reply.ok, reply.code ? `Status ${reply.code}` : "No answer"), text);
  });
}
