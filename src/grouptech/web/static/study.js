// Running a study, and showing its result.

import { showPins } from "./board.js";
import { answered, cancelUploads, filesRead, filesTaken, foldReadings, reread, showSettled } from "./files.js";
import { drawFloor } from "./floor.js";
import { ask, clearErrors, enter, entries, fill, form, keep, pause, showError } from "./form.js";
import { showAction } from "./what_if.js";

const [result, progress, cancel] = ["#result", "#progress", "#cancel"].map((id) => form.querySelector(id));
const { run: shown, job } = form.elements;
/** The latest attempt to run. An earlier one that wakes up finds itself replaced. */
let attempt = null;
let stopped = false;

function setBusy(busy) {
  form.querySelector("#start").setAttribute("aria-disabled", busy);
  result.classList.toggle("busy", busy);
  if (!busy && document.activeElement === cancel) form.querySelector("#start").focus();
  cancel.hidden = !busy;
}

const stop = (key) => key && ask(`/jobs/${key}/cancel`, new URLSearchParams());

function setEdit(key) {
  const input = form.elements[form.dataset.edit];
  if (!input || input.value === key) return;
  for (const said of input.parentElement.querySelectorAll(":scope > input")) said.remove();
  form.querySelector(`[data-input=${input.name}]`).prepend(Object.assign(input, { value: key }));
  showSettled();
  reread();
}

/** `edit` names what was done on the result. `again` makes the shown run's report. */
async function start({ edit, again } = {}) {
  stop(job.value);
  job.value = "";
  const mine = (attempt = { edit, before: attempt?.before ?? form.elements[form.dataset.edit]?.value });
  setBusy(true);
  document.querySelector(`.cut-off:has([href^="${form.dataset.route}?"])`)?.remove();
  progress.textContent = "";
  // An edit is made far below the Run button, so its progress follows the window.
  progress.classList.toggle("floating", Boolean(edit || again));
  await filesTaken();
  if (attempt !== mine) return;
  if (mine.cancelled) return finish(mine, { state: "cancelled" });
  clearErrors();
  const body = entries();
  if (edit) body.set("edit", edit);
  const path = again ? `/runs/${shown.value}/again` : `/start${form.dataset.route}`;
  const started = await ask(path, body, { once: true });
  if (mine.cancelled || attempt !== mine) stop(started.job);
  if (attempt !== mine) return;
  if (started.error) return finish(mine, started);
  if (started.edit != null) setEdit(started.edit);
  job.value = started.job;
  keep();
  await watch(mine);
}

async function watch(mine) {
  const key = job.value;
  for (let wait = 30; ; wait = Math.min(wait * 1.5, 400)) {
    const answer = await ask(`/jobs/${key}`);
    if (attempt !== mine) return;
    if (!["waiting", "running"].includes(answer.state)) return finish(mine, answer);
    progress.innerHTML = answer.html;
    await pause(wait);
  }
}

async function finish(mine, { state, run, error, offline }) {
  if (run) await show(run);
  // An edit that the study refused is taken back, in the form and on the result.
  const refused = error && !offline && mine.edit && mine.edit !== "search" && attempt === mine;
  if (refused) setEdit(mine.before);
  if (refused && mine.edit === "move") await show(shown.value);
  if (error) await filesRead();
  if (attempt !== mine) return;
  attempt = null;
  stopped = Boolean(error);
  // A job that could not be reached may still finish, and a reload will find it.
  if (!offline) job.value = "";
  progress.textContent = state === "cancelled" ? form.dataset.cancelled : "";
  progress.classList.remove("floating");
  result.classList.toggle("failed", !run && !refused);
  if (run && "passing" in form.dataset) for (const box of form.querySelectorAll(".picks :checked")) box.closest("label").remove();
  else if (!offline) await keep();
  setBusy(false);
  if (refused) showError({ message: error.message }, form.querySelector("#error-edit"));
  else if (error) showError(error);
  if (!run || mine.edit) return;
  foldReadings();
  result.focus({ preventScroll: true });
  result.scrollIntoView();
}

async function show(key) {
  const { html, error } = await ask(`/runs/${key}`);
  if (error) return showError(error);
  const height = result.querySelector("iframe")?.style.height ?? "";
  shown.value = key;
  fill(result, html);
  result.classList.remove("changed");
  showPins();
  drawFloor();
  showAction();
  const frame = result.querySelector("iframe");
  if (!frame) return;
  // The page scrolls as one: the frame is as tall as its report.
  frame.style.height = height;
  frame.addEventListener("load", () => {
    const report = frame.contentDocument.body;
    new frame.contentWindow.ResizeObserver(() => (frame.style.height = `${report.offsetHeight + 2}px`)).observe(report);
  });
}

async function showPiece(selector, against) {
  const { html, error } = await ask(`/runs/${shown.value}`, null, { query: { against } });
  if (error) return showError(error);
  fill(result.querySelector(selector), new DOMParser().parseFromString(html, "text/html").querySelector(selector).innerHTML);
}

async function rename(name) {
  await ask(`/runs/${shown.value}/name`, new URLSearchParams({ name }));
  for (const piece of [".runs", "#comparison"]) {
    if (result.querySelector(piece)) await showPiece(piece, result.querySelector("#against")?.value ?? "");
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (document.activeElement.id === "run-name") document.activeElement.blur();
  else if (!attempt) start();
});
form.addEventListener("edited", ({ detail }) => start({ edit: detail }));

cancel.addEventListener("click", () => {
  if (attempt) attempt.cancelled = true;
  cancelUploads();
  stop(job.value);
});

form.addEventListener("click", ({ target }) => {
  if (target.matches(".choice")) {
    for (const [name, values] of Object.entries(JSON.parse(target.dataset.options))) values.forEach((value) => enter(name, value));
    target.closest(".question, .error").replaceChildren();
    answered();
    // A run that stopped for this question goes on.
    if (stopped) start();
  } else if (target.matches(".afresh")) {
    setEdit("");
    start({ edit: "search" });
  } else if (target.id === "again") start({ again: true });
  else if (target.id === "print") result.querySelector("iframe").contentWindow.print();
});

form.addEventListener("change", ({ target }) => {
  if (target.id === "against") showPiece("#comparison", target.value);
  else if (target.id === "run-name") rename(target.value);
  else if (target.closest(".option") && form.querySelector(".filled")) reread();
});

form.addEventListener("input", ({ target }) => {
  if (target.matches(".filter")) {
    const wanted = target.value.toLowerCase();
    for (const pick of target.nextElementSibling.children) pick.hidden = !pick.textContent.toLowerCase().includes(wanted);
  } else if (target.closest(".option")) keep();
  if (!("repeat" in target.dataset) || target.nextElementSibling.matches("input")) return;
  const next = target.cloneNode();
  for (const attribute of ["id", "placeholder", "aria-invalid"]) next.removeAttribute(attribute);
  next.value = "";
  target.after(next);
});
form.addEventListener("replaced", () => (stopped = false));

if (job.value) {
  attempt = {};
  setBusy(true);
}
if (shown.value) await show(shown.value);
if (attempt) watch(attempt);
else if (shown.value && !location.search.includes("run=")) keep();
