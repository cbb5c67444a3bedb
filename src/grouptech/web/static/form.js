// The study's form: talking to the server, keeping the entries, and showing an error beside its field.

export const form = document.querySelector("#study");
form.querySelector("#controls").disabled = false;
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const hidden = (name, value) => Object.assign(document.createElement("input"), { type: "hidden", name, value });

export function entries() {
  return new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
}

/** The server's answer; a failure of any kind comes back as `error`. A lost request is sent again, unless `once`. */
export async function ask(path, body, { query = {}, once = false, signal } = {}) {
  const address = `${path}?${new URLSearchParams({ project: form.dataset.project, ...query })}`;
  for (const wait of once ? [0] : [200, 500, 1000, 2000, 4000, 0]) {
    try {
      const response = await fetch(address, { method: body ? "POST" : "GET", body, signal });
      const answer = await response.json();
      return response.ok ? answer : { error: answer };
    } catch {
      if (signal?.aborted) return {};
      await pause(wait);
    }
  }
  return { error: { message: form.dataset.offline }, offline: true };
}

/** Replace an element's content, and keep its folds and the keyboard as they were. */
export function fill(element, html) {
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  const folds = [...element.querySelectorAll("details[id]")].map(({ id, open }) => [id, open]);
  element.innerHTML = html;
  for (const [id, open] of folds) document.getElementById(id)?.toggleAttribute("open", open);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

let keeping = null;
let unkept = false;

/** Keep the form in the project, and mark the report if it no longer belongs to it. One request at a time. */
export function keep() {
  unkept = true;
  form.dataset.kept = "no";
  keeping ??= (async () => {
    while (unkept) {
      unkept = false;
      const { changed } = await ask(`/keep${form.dataset.route}`, entries());
      form.querySelector("#result").classList.toggle("changed", Boolean(changed));
    }
    keeping = null;
    form.dataset.kept = "yes";
    // The address of an earlier run would bring that run's entries back.
    history.replaceState(null, "", `?project=${form.dataset.project}`);
  })();
  return keeping;
}

export function clearErrors(within = form) {
  for (const slot of within.querySelectorAll(".error")) slot.textContent = "";
  for (const control of within.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

export function find(within, attribute, value) {
  return value ? within?.querySelector(`[${attribute}="${CSS.escape(value)}"]`) : null;
}

/** Change what is said about reading a file. `subject` is INPUT or INPUT.NAME; no `value` takes the answer back. */
export function answer(option, subject, value) {
  const box = find(form, "data-input", subject.split(".")[0]) ?? form.querySelector(".file");
  for (const old of box.querySelectorAll(`input[name=${option}]`)) if (old.value.startsWith(`${subject}=`)) old.remove();
  if (value) box.append(hidden(option, value));
}

/** Enter one option of a choice where the user would have: in its field, or else with its file. */
export function enter(name, value) {
  const field = find(form, "data-option", name);
  if (!field) return answer(name, value.split("=")[0], value);
  const control = [...field.querySelectorAll("select, input")].at(-1);
  control.value = value;
  control.dispatchEvent(new Event("input", { bubbles: true }));
}

function choiceButton({ reading, options }) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "choice", textContent: reading });
  button.dataset.options = JSON.stringify(options);
  return button;
}

export function showError({ message, question, choices = [], input, option }, fallback = form.querySelector("#error-run")) {
  const file = find(form, "data-input", input ?? option);
  const field = question ? null : find(form, "data-option", option);
  // The reading step may already be asking this.
  const asked = find(file, "data-message", message);
  const slot = asked ?? (field ?? file)?.querySelector(".error") ?? fallback;
  const control = field?.querySelector("input, select") ?? (asked && (file.querySelector(".role.open select") ?? asked.querySelector("button")));
  if (!asked) slot.replaceChildren(message, ...choices.map(choiceButton));
  if (!field) file?.querySelector("details")?.setAttribute("open", "");
  for (let fold = control ?? slot; (fold = fold.parentElement.closest("details")); ) fold.open = true;
  if (!control?.matches("button")) control?.setAttribute("aria-invalid", "true");
  control?.focus({ preventScroll: true });
  slot.scrollIntoView({ block: "center" });
}
