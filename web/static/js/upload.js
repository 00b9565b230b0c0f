// Dropping files anywhere on a page that takes them, and the progress of their upload.

import { showFailure } from "./requests.js";

const picker = () => document.getElementById("files");
const carriesFiles = (event) => picker() && event.dataTransfer.types.includes("Files");

function size(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

document.addEventListener("dragover", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});

document.addEventListener("dragleave", (event) => {
  if (!event.relatedTarget) document.body.classList.remove("dragging");
});

document.addEventListener("drop", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  picker().files = event.dataTransfer.files;
  picker().dispatchEvent(new Event("change", { bubbles: true }));
});

// The server would refuse the same file, but only after all of it that fits had been sent.
document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.detail.elt.id !== "upload") return;
  const limit = Number(picker().dataset.maxBytes);
  const tooLarge = [...picker().files].find((file) => file.size > limit);
  if (tooLarge || picker().files.length === 0) event.preventDefault();
  if (!tooLarge) return;
  showFailure(`${tooLarge.name} is ${size(tooLarge.size)}, and an upload may be ${size(limit)}. Compress it or split it.`);
  picker().value = "";
});

document.addEventListener("htmx:beforeSend", ({ detail: { elt: form, xhr } }) => {
  if (form.id !== "upload") return;
  const status = document.getElementById("upload-status");
  const bar = status.querySelector("progress");
  const text = status.querySelector("p");
  const { files } = picker();
  const what = files.length === 1 ? files[0].name : `${files.length} files`;
  const warn = (event) => event.preventDefault();
  // The request holds the files now. An empty picker lets the same file be chosen again.
  picker().value = "";

  bar.removeAttribute("value");
  text.textContent = `Uploading ${what}`;
  status.hidden = false;
  status.querySelector("button").onclick = () => xhr.abort();
  addEventListener("beforeunload", warn);
  xhr.upload.addEventListener("progress", ({ loaded, total }) => {
    bar.value = loaded / total;
    text.textContent = loaded < total ? `Uploading ${what}: ${size(loaded)} of ${size(total)}` : `Reading ${what}`;
  });
  xhr.addEventListener("readystatechange", () => removeEventListener("beforeunload", warn));
  xhr.addEventListener("loadend", () => (status.hidden = true));
});
