// What happens around each htmx request: the busy mark, failures, and clicks that must wait for a save.

const toast = document.getElementById("toast");
let running = 0;
let waitingClick = null;

export function showFailure(text) {
  const notice = document.getElementById("toast-template").content.cloneNode(true);
  notice.querySelector("p").textContent = text;
  toast.replaceChildren(notice);
}

document.addEventListener("htmx:beforeSend", ({ detail }) => {
  if (detail.elt.matches("[data-poll], [data-keep]")) return;
  running++;
  document.body.classList.add("busy");
  detail.xhr.addEventListener("loadend", () => {
    if (--running > 0) return;
    document.body.classList.remove("busy");
    const waiting = waitingClick;
    waitingClick = null;
    // After a refused edit the person stays, to see why.
    if (waiting?.isConnected && detail.xhr.status === 200) waiting.click();
  });
});

// Leaving a field saves it. A click on "Next" arrives before that save is done, and must not overtake it.
document.addEventListener("click", (event) => {
  const leaving = event.target.closest(".wizard a[href]:not([hx-get]), [data-after-save]");
  if (!leaving || running === 0 || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  waitingClick = leaving;
}, true);

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { xhr } = detail;
  if (xhr.status === 422 || xhr.getResponseHeader("HX-Retarget")) {
    detail.shouldSwap = true;
    detail.isError = false;
  } else if (xhr.status >= 400) {
    showFailure(`The server answered with status ${xhr.status}. Reload the page and try again.`);
  }
  if (xhr.status < 400) toast.replaceChildren();
});

document.addEventListener("htmx:afterSwap", ({ detail }) => {
  // The button that opened a folder is gone with its listing.
  if (detail.target.id === "browser" && detail.requestConfig.triggeringEvent && document.activeElement === document.body) {
    [...detail.target.querySelectorAll(".trail button")].at(-1).focus({ preventScroll: true });
  }
  if (detail.xhr.status !== 422) return;
  const invalid = document.querySelector('[aria-invalid="true"]');
  if (!invalid) return;
  const fold = invalid.closest("details");
  if (fold) fold.open = true;
  if (detail.requestConfig.triggeringEvent?.type !== "submit") return;
  invalid.focus();
  const at = Number(invalid.dataset.errorAt);
  if (at > 0) {
    const caret = [...invalid.value].slice(0, at - 1).join("").length;
    invalid.setSelectionRange(caret, caret);
  }
});

document.addEventListener("htmx:sendError", () => {
  showFailure("Decant cannot be reached. Check your connection and that the server is running, then try again.");
});
