// Runs in the HTML component that shows the findings. Gradio provides `element`, `trigger` and `watch`.

const buttons = () => [...element.querySelectorAll(".rows mark button")];
let focusedAt = null;

element.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-action]");
  if (!button) return;
  focusedAt = Math.max(buttons().indexOf(button), 0);
  trigger("click", { ...button.dataset });
});

// A correction takes its own button away, so the keyboard's focus moves on to the next finding.
watch("value", () => {
  const isLost = document.activeElement === document.body;
  if (focusedAt !== null && isLost) {
    (buttons()[focusedAt] ?? buttons().at(-1) ?? element.querySelector(".rows"))?.focus({ preventScroll: true });
  }
});
document.addEventListener("pointerdown", () => (focusedAt = null));

// Another page starts at its top. A correction leaves the rows where they are.
let firstPlace = null;
watch("value", () => {
  const place = element.querySelector(".place")?.textContent;
  if (place !== firstPlace) element.querySelector(".rows")?.scrollTo(0, 0);
  firstPlace = place;
});

// Text that is selected in an original becomes the term to hide.
document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  const original = selection.anchorNode?.parentElement?.closest(".original");
  if (!original || selection.isCollapsed || !element.contains(original)) return;
  const range = selection.getRangeAt(0).cloneRange();
  if (!original.contains(range.startContainer)) range.setStart(original, 0);
  if (!original.contains(range.endContainer)) range.setEnd(original, original.childNodes.length);
  const box = document.querySelector("#term-to-hide input");
  box.value = range.toString().replace(/\s+/g, " ").trim();
  box.dispatchEvent(new Event("input", { bubbles: true }));
});
