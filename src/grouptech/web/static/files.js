// The reading step: giving files, and answering questions about them.

import { answer, ask, entries, fill, find, form, keep, showError } from "./form.js";

const files = form.querySelector("#files") ?? document.createElement("div");
let queue = Promise.resolve();
let taking = queue;
let waiting = 0;
let uploading = new AbortController();

/** Resolves once every file that was given is in the form. */
export const filesTaken = () => taking;
/** Resolves once the reading is shown too. */
export const filesRead = () => queue;

export function cancelUploads() {
  uploading.abort();
  uploading = new AbortController();
}

// One at a time, so that a slow answer never overwrites a newer one.
function enqueue(work) {
  waiting += 1;
  files.setAttribute("aria-busy", "true");
  return (queue = queue.then(work).finally(() => --waiting || files.removeAttribute("aria-busy")));
}

function show(html) {
  fill(files, html);
  for (const fold of files.querySelectorAll("[data-asks]")) fold.open = true;
  for (const header of files.querySelectorAll(".scroll .header")) header.closest(".scroll").scrollTop = header.offsetTop - 90;
  showSettled();
}

export function showSettled() {
  const model = Boolean(form.elements.model?.value);
  for (const name of form.dataset.settled.split(" ")) {
    for (const control of find(form, "data-option", name)?.querySelectorAll("input, select") ?? []) control.disabled = model;
  }
  form.querySelector("#settled")?.toggleAttribute("hidden", !model);
  form.querySelector("#edited")?.toggleAttribute("hidden", !form.elements[form.dataset.edit]?.value);
}

let asked = 0;

/** Read the files again as the form now stands. */
export function reread() {
  const mine = ++asked;
  if (!files.isConnected) return;
  enqueue(async () => {
    const { html, error } = mine === asked ? await ask(`/reading${form.dataset.route}`, entries()) : {};
    if (error) showError(error);
    else if (mine === asked) show(html);
  });
}

async function take(input, file) {
  const { html, error } = await ask(`/reading${form.dataset.route}`, entries(), { query: { input, file } });
  if (error) return showError({ ...error, input });
  if (input === files.querySelector(".file").dataset.input) form.dispatchEvent(new CustomEvent("replaced"));
  document.getElementById(`reading-${input}`)?.remove();
  show(html);
  if (!file) document.getElementById(`field-${input}`).focus();
  await keep();
}

const give = (input, file) => (taking = enqueue(() => take(input, file)));

function upload(box, file) {
  const { signal } = uploading;
  const { input } = box.dataset;
  const own = box.matches(".leading");
  taking = enqueue(async () => {
    const body = new FormData();
    body.append("file", file);
    const tooLarge = file.size > form.dataset.limit && { error: { message: form.dataset.tooLarge } };
    const { key, project, error } = tooLarge || (await ask("/uploads", body, { query: { own }, signal }));
    if (error) showError({ ...error, input });
    // Nothing of the example may go with the user's own file.
    else if (key && project !== form.dataset.project) location.assign(`?${new URLSearchParams({ project })}#${input}=${key}`);
    else if (key) await take(input, key);
  });
}

export function foldReadings() {
  for (const fold of files.querySelectorAll(":is(.reading, #more-files):not([data-asks])")) fold.open = false;
}

export function answered() {
  reread();
  keep();
}

function takePicked(picker) {
  if (picker.files.length) upload(picker.closest(".file"), picker.files[0]);
  // The same file may be chosen again, once it has been corrected in Excel.
  picker.value = "";
}

function forget(box, ...options) {
  for (const name of options) for (const old of box.querySelectorAll(`input[name=${name}]`)) old.remove();
}

files.addEventListener("change", ({ target }) => {
  const box = target.closest(".file");
  if (target.type === "file") return takePicked(target);
  if (target.matches(".kept")) return give(box.dataset.input, target.value);
  if (target.dataset.answer === "sheet") forget(box, "column", "header_row", "status");
  answer(target.dataset.answer, target.dataset.subject, target.value);
  answered();
});

files.addEventListener("click", ({ target, shiftKey }) => {
  const box = target.closest(".file");
  const input = box?.dataset.input;
  if (target.matches(".replace")) return box.classList.toggle("replacing");
  if (target.matches(".remove")) return give(input, "");
  if (target.matches(".unskip")) target.closest(".skipped").remove();
  else if (target.matches(".forget")) forget(box, "column", "header_row", "status", "dates", "decimal", "encoding");
  else if (target.matches(".row")) {
    const others = shiftKey ? [...box.querySelectorAll(".row[aria-pressed=true]")] : [];
    const rows = [...new Set([...others, target].map((row) => Number(row.value)))].sort((a, b) => a - b);
    forget(box, "column");
    answer("header_row", input, `${input}=${rows}`);
  } else return;
  answered();
});

// A file that misses every box goes to the first, where the browser would open it and leave the page.
for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const aimed = event.target.closest?.(".file") ?? files.querySelector(".file");
    for (const box of files.querySelectorAll(".file")) box.classList.toggle("aimed", box === aimed && kind === "dragover");
    if (kind === "drop" && aimed) upload(aimed, event.dataTransfer.files[0]);
  });
}

const brought = location.hash.match(/^#(\w+)=(\w+)$/);
if (brought) give(brought[1], brought[2]);
else if (files.querySelector(".filled")) {
  reread();
  if (form.elements.run.value) enqueue(foldReadings);
}
showSettled();
// A file may have been chosen before this script arrived.
files.querySelectorAll("input[type=file]").forEach(takePicked);
