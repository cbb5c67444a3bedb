// The cell plan's board: moving and pinning machines.

import { follow } from "./drag.js";
import { form, hidden, keep } from "./form.js";

const pins = () => [...form.querySelectorAll("[name=board_pin]")];
const moved = () => form.dispatchEvent(new CustomEvent("edited", { detail: "move" }));

export function showPins() {
  for (const box of form.querySelectorAll(".pin")) box.checked = pins().some((pin) => pin.value === box.value);
}

form.addEventListener("change", ({ target }) => {
  if (target.matches(".machine select")) moved();
  if (!target.matches(".pin")) return;
  pins().find((pin) => pin.value === target.value)?.remove();
  if (target.checked) form.querySelector("#state").append(hidden("board_pin", target.value));
  keep();
});

form.addEventListener("replaced", () => {
  for (const pin of pins()) pin.remove();
  showPins();
});

form.addEventListener("pointerdown", (down) => {
  const machine = !down.target.closest("select, label") && down.target.closest(".machine");
  if (!machine) return;
  const cellAt = (event) => event && document.elementFromPoint(event.clientX, event.clientY)?.closest("[data-cell]");
  const aim = (aimed) => form.querySelectorAll("[data-cell]").forEach((cell) => cell.classList.toggle("aimed", cell === aimed));
  follow(down, {
    move(event) {
      machine.classList.add("dragged");
      machine.style.translate = `${event.pageX - down.pageX}px ${event.pageY - down.pageY}px`;
      aim(cellAt(event));
    },
    drop(event) {
      const cell = cellAt(event);
      machine.classList.remove("dragged");
      machine.style.translate = "";
      aim(null);
      if (!cell || !machine.isConnected || cell.contains(machine)) return;
      machine.querySelector("select").value = cell.dataset.cell;
      cell.append(machine);
      moved();
    },
  });
});
