// The floor plan: dragging and turning blocks. A place is [x, y, width, depth], in metres from the lower left corner.

import { follow } from "./drag.js";
import { form } from "./form.js";

const STEPS = { ArrowLeft: [-0.5, 0], ArrowRight: [0.5, 0], ArrowUp: [0, 0.5], ArrowDown: [0, -0.5] };
const numbers = (text) => text.split(" ").map(Number);
const ems = (text) => [...text].reduce((sum, letter) => sum + (letter > "\u2e7f" ? 1 : 0.58), 0.5);
const placeOf = (block) => numbers(block.dataset.place);
const hallOf = (block) => numbers(block.ownerSVGElement.dataset.hall);
const moved = () => form.dispatchEvent(new CustomEvent("edited", { detail: "move" }));

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

function put(block, place) {
  const [x, y, width, depth] = place;
  const text = block.querySelector("text");
  const name = block.querySelector("title").textContent;
  const upright = depth > 1.5 * width;
  const [along, across] = upright ? [depth, width] : [width, depth];
  const sizeOf = (lines) => Math.min(Math.max(...hallOf(block)) / 70, along / Math.max(...lines.map(ems)), across / lines.length / 1.2);
  const breaks = [...name.matchAll(/ /g)].map(({ index }) => [name.slice(0, index), name.slice(index + 1)]);
  const lines = breaks.reduce((best, two) => (sizeOf(two) > sizeOf(best) ? two : best), [name]);
  const size = sizeOf(lines);
  text.replaceChildren(...lines.map(() => document.createElementNS(text.namespaceURI, "tspan")));
  for (const [at, line] of lines.entries()) {
    set(Object.assign(text.children[at], { textContent: line }), { x: 0, y: 17 * (at - (lines.length - 1) / 2) });
  }
  set(block.querySelector("rect"), { x, y: -y - depth, width, height: depth });
  // Browsers draw tiny fonts badly, so the text is scaled instead.
  set(text, { transform: `translate(${x + width / 2} ${-y - depth / 2}) rotate(${upright ? -90 : 0}) scale(${size / 16})` });
  block.dataset.place = document.getElementById(`place-${block.id}`).value = place.join(" ");
}

export function drawFloor() {
  for (const block of form.querySelectorAll(".block")) put(block, placeOf(block));
}

function groupOf(block) {
  const whole = form.querySelector("#whole-cells")?.checked && block.dataset.group;
  const blocks = [...form.querySelectorAll(".block:not(.fixed)")];
  return blocks.filter((other) => other === block || other.dataset.group === whole).map((one) => [one, placeOf(one)]);
}

/** Move blocks together, but not through the walls. */
function shift(group, by) {
  const [dx, dy] = by.map((amount, axis) => {
    const least = Math.max(...group.map(([, place]) => -place[axis]));
    const most = Math.min(...group.map(([block, place]) => hallOf(block)[axis] - place[axis] - place[axis + 2]));
    return amount && Math.max(least, Math.min(most, amount));
  });
  for (const [block, [x, y, ...size]] of group) put(block, [x + dx, y + dy, ...size]);
}

function turn(block) {
  const [x, y, width, depth] = placeOf(block);
  put(block, [x, y, depth, width]);
  moved();
}

const blockOf = (event) => event.target.closest(".block:not(.fixed)");

form.addEventListener("pointerdown", (down) => {
  const block = blockOf(down);
  if (!block) return;
  const group = groupOf(block);
  const metres = 1 / block.ownerSVGElement.getScreenCTM().a;
  const snapped = (pixels) => Math.round(pixels * metres * 10) / 10;
  follow(down, {
    move: (event) => shift(group, [snapped(event.pageX - down.pageX), snapped(down.pageY - event.pageY)]),
    drop: (event) => (event && block.isConnected ? moved() : shift(group, [0, 0])),
  });
});

form.addEventListener("dblclick", (event) => blockOf(event) && turn(blockOf(event)));

form.addEventListener("keydown", (event) => {
  const block = blockOf(event);
  if (!block || event.ctrlKey || event.metaKey) return;
  if (event.key in STEPS) shift(groupOf(block), STEPS[event.key]);
  else if (event.key === "Enter") moved();
  else if (event.key.toLowerCase() === "r") turn(block);
  else return;
  event.preventDefault();
});
