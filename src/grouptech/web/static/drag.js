// Dragging by pointer, which works alike with a mouse, a pen or a finger.

/** Follow the pointer that `down` pressed. `drop` gets no event if the drag was broken off. */
export function follow(down, { move, drop }) {
  if (down.button) return;
  const over = new AbortController();
  let moved = false;
  const on = (kind, handle) => addEventListener(kind, handle, { signal: over.signal });
  const end = (event) => {
    over.abort();
    if (moved) drop(event);
  };
  on("pointermove", (event) => {
    moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 3;
    if (moved) move(event);
  });
  on("pointerup", end);
  on("pointercancel", () => end(null));
  on("keydown", ({ key }) => key === "Escape" && end(null));
}
