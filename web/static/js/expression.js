// The expression editor: completion of columns and functions, and the signature of the call under the caret.
// The functions come from the reference list that the server renders beside the editor.

const maxCompletions = 40;
// After a whole keyword, Enter must not turn "end" into endsWith.
const keywords = /^(and|or|not|in|is|as|null|true|false|like|between|case|when|then|else|end|int|long|float|double|string|boolean|timestamp)$/;
const input = () => document.getElementById("expression");
const list = () => document.getElementById("completions");

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function columns() {
  return JSON.parse(input().dataset.columns).map(({ name, text, type }) => ({ name, text, note: type }));
}

function functions() {
  return [...document.querySelectorAll("[data-function]")].map((entry) => ({
    name: entry.dataset.function,
    text: `${entry.dataset.function}(`,
    note: entry.querySelector(".help").textContent,
    signatures: [...entry.querySelectorAll(".form")].map((form) => form.textContent),
    example: entry.querySelector(".example").textContent,
  }));
}

// codeBeforeCaret blanks out text literals. It is null inside one.
function codeBeforeCaret() {
  const code = input().value.slice(0, input().selectionStart).replace(/'[^']*'/g, (text) => " ".repeat(text.length));
  return code.includes("'") ? null : code;
}

const wordBeforeCaret = () => codeBeforeCaret()?.match(/[A-Za-z_]\w*$/)?.[0] ?? "";

function close() {
  list().hidden = true;
  input().ariaExpanded = "false";
  input().removeAttribute("aria-activedescendant");
}

function select(option) {
  for (const other of list().children) other.ariaSelected = String(other === option);
  input().setAttribute("aria-activedescendant", option.id);
  option.scrollIntoView({ block: "nearest" });
}

function suggest(evenWithoutWord) {
  const word = wordBeforeCaret().toLowerCase();
  if (!evenWithoutWord && (!word || keywords.test(word))) return close();
  const all = [...columns(), ...functions()];
  if (!evenWithoutWord && all.some(({ text }) => text.toLowerCase() === word)) return close();
  const position = ({ name }) => name.toLowerCase().indexOf(word);
  const matches = [...all.filter((c) => position(c) === 0), ...all.filter((c) => word.length > 2 && position(c) > 0)];
  if (matches.length === 0) return close();
  list().replaceChildren(...matches.slice(0, maxCompletions).map((match, index) => {
    const option = Object.assign(document.createElement("li"), { id: `completion-${index}`, role: "option" });
    option.dataset.text = match.text;
    option.append(element("code", match.name), element("span", match.note));
    return option;
  }));
  list().hidden = false;
  input().ariaExpanded = "true";
  select(list().firstChild);
}

function enclosingCall() {
  const calls = [];
  for (const [token, name] of (codeBeforeCaret() ?? "").matchAll(/(\w*)\s*\(|\)/g)) {
    if (token === ")") calls.pop();
    else calls.push(name);
  }
  return calls.findLast(Boolean)?.replaceAll("_", "").toLowerCase();
}

function showSignature() {
  if (codeBeforeCaret() === null) return;
  const name = enclosingCall();
  const found = name && functions().find((f) => f.name.replaceAll("_", "").toLowerCase() === name);
  const lines = found
    ? [element("code", found.signatures.join("\n")), element("span", found.note), element("code", found.example)]
    : [];
  lines.at(-1)?.classList.add("muted");
  document.getElementById("signature").replaceChildren(...lines);
}

function insert(text, replacing) {
  const editor = input();
  editor.focus();
  editor.setRangeText(text, editor.selectionStart - replacing, editor.selectionEnd, "end");
  editor.dispatchEvent(new Event("input", { bubbles: true }));
  close();
}

const accept = (option) => insert(option.dataset.text, wordBeforeCaret().length);

function keyInList(key) {
  const current = list().querySelector('[aria-selected="true"]');
  if (key === "ArrowDown") select(current.nextSibling ?? list().firstChild);
  else if (key === "ArrowUp") select(current.previousSibling ?? list().lastChild);
  else if (key === "Enter" || key === "Tab") accept(current);
  else if (key === "Escape") close();
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.id === "saved-name") {
    event.preventDefault();
    document.getElementById("save-expression").click();
  }
  if (event.target !== input() || event.isComposing || event.shiftKey) return;
  if (!list().hidden && keyInList(event.key)) {
    event.preventDefault();
  } else if (event.key === "Enter") {
    event.preventDefault();
    input().form.requestSubmit();
  } else if (event.key === " " && event.ctrlKey) {
    event.preventDefault();
    suggest(true);
  }
});

document.addEventListener("input", (event) => {
  if (event.target !== input()) return;
  suggest(false);
  showSignature();
});

document.addEventListener("keyup", (event) => event.target === input() && showSignature());
document.addEventListener("focusout", (event) => event.target === input() && close());

document.addEventListener("mousedown", (event) => {
  if (!event.target.closest("#completions")) return;
  event.preventDefault();
  const option = event.target.closest("li");
  if (option) accept(option);
});

document.addEventListener("click", (event) => {
  const data = event.target.closest("button")?.dataset ?? {};
  if ("useExpression" in data) {
    input().select();
    insert(data.useExpression, 0);
  } else if ("insert" in data) {
    insert(data.insert, 0);
  }
});
