// The study's form: talking to the server, and showing an error beside its field.

export const form = document.querySelector("#study");

export function entries() {
  return new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
}

/** The server's answer; a failure of any kind comes back as `error`. */
export async function ask(path, body) {
  try {
    const response = await fetch(path, body && { method: "POST", body });
    const answer = await response.json();
    return response.ok ? answer : { error: answer };
  } catch {
    return { error: { message: form.dataset.offline } };
  }
}

/** Replace an element's content, and keep the keyboard where it was. */
export function fill(element, html) {
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  element.innerHTML = html;
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** Keep the entries in the address, so that a reload or another language loses nothing. */
export function keepInAddress() {
  const own = [...entries()].filter(([name]) => !name.startsWith("board_"));
  history.replaceState(null, "", `?${new URLSearchParams(own)}`);
}

export function clearErrors(within = form) {
  for (const slot of within.querySelectorAll(".error")) slot.textContent = "";
  for (const control of within.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

function find(within, attribute, value) {
  return value ? within?.querySelector(`[${attribute}="${CSS.escape(value)}"]`) : null;
}

export function showError({ message, input, option, column }, fallback = form.querySelector("#error-run")) {
  const file = find(form, "data-input", input ?? option);
  const field = find(form, "data-option", option);
  const slot = (field ?? file)?.querySelector(".error") ?? fallback;
  const control =
    field?.querySelector("input, select") ??
    (option === "sheet" ? file?.querySelector("[name=sheet]") : null) ??
    (option === "column" ? find(file, "data-role", column)?.querySelector("select") : null);
  slot.textContent = message;
  if (!field) file?.querySelector("details")?.setAttribute("open", "");
  for (let fold = control ?? slot; (fold = fold.parentElement.closest("details")); ) fold.open = true;
  control?.setAttribute("aria-invalid", "true");
  control?.focus({ preventScroll: true });
  slot.scrollIntoView({ block: "center" });
}
