// Picking a backfill's days on the chart of rows per day. The date fields hold the choice; the chart only shows it.

const field = (id) => document.querySelector(`#range #${id}[type="date"]`);
const bandAt = (target) => target?.closest?.("#day-picker .band");
let anchor = null;

function paint() {
  const [first, last] = [field("from")?.value, field("last")?.value];
  for (const band of document.querySelectorAll("#day-picker .band")) {
    band.classList.toggle("picked", Boolean(first && last) && band.dataset.last >= first && band.dataset.first <= last);
  }
}

function stretchTo(band) {
  const [start, end] = band.dataset.first < anchor.dataset.first ? [band, anchor] : [anchor, band];
  field("from").value = start.dataset.first;
  field("last").value = end.dataset.last;
  // An answer that arrives during the drag must leave the fields alone.
  for (const id of ["from", "last"]) field(id).dispatchEvent(new Event("input", { bubbles: true }));
}

function finish() {
  if (anchor) field("last").dispatchEvent(new Event("change", { bubbles: true }));
  anchor = null;
}

document.addEventListener("pointerdown", (event) => {
  if (event.button !== 0 || !field("last") || !(anchor = bandAt(event.target))) return;
  stretchTo(anchor);
});

document.addEventListener("pointermove", (event) => {
  if (!anchor) return;
  const { top, height } = anchor.getBoundingClientRect();
  const band = bandAt(document.elementFromPoint(event.clientX, top + height / 2));
  if (band) stretchTo(band);
});

document.addEventListener("pointerup", finish);
document.addEventListener("pointercancel", finish);
document.addEventListener("input", paint);
document.addEventListener("htmx:afterSwap", paint);
