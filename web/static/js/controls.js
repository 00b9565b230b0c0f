// Small behaviours that markup asks for with data attributes.

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  // Switching back to the system's theme means following the system again.
  root.dataset.theme = next === system ? "" : next;
  document.cookie = `decant_theme=${root.dataset.theme}; Path=/; Max-Age=31536000; SameSite=Lax`;
}

async function copy(button) {
  const source = document.getElementById(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.textContent);
  } catch {
    // Browsers offer no clipboard over plain HTTP. Selected text is one key away from it.
    getSelection().selectAllChildren(source);
    return;
  }
  const label = button.querySelector("span");
  label.textContent = "Copied";
  setTimeout(() => (label.textContent = "Copy"), 1500);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  const data = button.dataset;
  if ("switchTheme" in data) switchTheme();
  if ("dialog" in data) document.getElementById(data.dialog).showModal();
  if ("dismiss" in data) button.closest(".notice").remove();
  if ("copy" in data) copy(button);
});

// A double click must not start the same work twice.
document.addEventListener("submit", (event) => {
  const button = event.submitter;
  if (event.defaultPrevented || !button || button.formMethod === "dialog") return;
  if (button.ariaBusy === "true") event.preventDefault();
  button.ariaBusy = "true";
});

// The back button may restore a page from memory, with a draft or run that has since changed.
addEventListener("pageshow", (event) => event.persisted && location.reload());

document.querySelector('[aria-invalid="true"]')?.focus();
