// The what-if form beside the forecast's late list.

import { form } from "./form.js";

const fields = () => form.querySelector("#action")?.selectedOptions[0].dataset.fields.split(" ") ?? [];

/** Show only the fields that the chosen action takes. */
export function showAction() {
  for (const label of form.querySelectorAll("[data-takes]")) {
    label.hidden = !fields().some((field) => field.startsWith(label.dataset.takes));
    for (const control of label.querySelectorAll("input, select")) control.disabled = label.hidden;
  }
}

// A field is required only for this moment, or it would hold up the Run button.
function isFilled(name) {
  const control = form.querySelector(`[name=edit_${name}]`);
  control.required = true;
  const filled = control.reportValidity();
  control.required = false;
  return filled;
}

form.addEventListener("change", ({ target }) => target.id === "action" && showAction());

form.addEventListener("click", ({ target }) => {
  if (!target.matches("button[data-edit]")) return;
  const needed = target.id === "try" ? fields().filter((field) => field.endsWith("*")) : [];
  if (needed.every((field) => isFilled(field.slice(0, -1)))) {
    form.dispatchEvent(new CustomEvent("edited", { detail: target.dataset.edit }));
  }
});

form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches(".change input")) return;
  event.preventDefault();
  form.querySelector("#try").click();
});
