// The inspector's edits. They wait in the browser until they are saved as a file, which `survey --edits` applies.
const review = setup.review;
const STORE = `mosaic ${location.pathname} ${review?.survey}`;
let edits = review && structuredClone(review.edits), savedAt = null;
try {
  const waiting = review && JSON.parse(localStorage.getItem(STORE));
  if (waiting?.changed > edits.changed) edits = waiting;
} catch { /* the browser keeps nothing for this page, so edits last until it is closed */ }

const keyOf = (frame, kind, x, y) => JSON.stringify([frame, kind, x, y]);

function changeEdits(change) {
  change();
  edits.changed = Math.max(Date.now(), edits.changed + 1);
  try {
    localStorage.setItem(STORE, JSON.stringify(edits));
  } catch {
    onbeforeunload = (event) => savedAt === edits.changed || event.preventDefault();
  }
  showEditState();
}

function editFinding(item, fields) {
  const [kind, x, y] = item.key, key = keyOf(item.frame.name, kind, x, y);
  changeEdits(() => {
    const earlier = edits.findings.find((each) => keyOf(each.frame, each.kind, each.x, each.y) === key);
    if (earlier) Object.assign(earlier, fields);
    else edits.findings.push({ frame: item.frame.name, kind, x, y, dismissed: false, note: "", ...fields });
  });
}

// The surroundings of a spot are the median of a square ring, as in jobs/survey/edits.py.
function spotReading(values, across, down) {
  const column = Math.floor(across * values.width), row = Math.floor(down * values.height), ring = [];
  for (let y = Math.max(0, row - 10); y <= Math.min(values.height - 1, row + 10); y++) {
    for (let x = Math.max(0, column - 10); x <= Math.min(values.width - 1, column + 10); x++) {
      const value = values.cells[y * values.width + x];
      if (Math.max(Math.abs(x - column), Math.abs(y - row)) > 5 && !Number.isNaN(value)) ring.push(value);
    }
  }
  const value = values.at(across, down), around = ring.sort((a, b) => a - b)[ring.length >> 1];
  return Number.isNaN(value) ? null : { value, delta: ring.length ? value - around : null, unit: values.unit };
}

function showEditState() {
  $("unsaved").hidden = edits.changed === review.edits.changed;
  const folder = decodeURIComponent(location.pathname).replace(/\/[^/]*$/, "").replace(/^\/(\w:)/, "$1");
  const shown = location.protocol === "file:" && /^[\p{L}\p{N} /:._-]+$/u.test(folder) ? `"${folder}"` : "THIS_FOLDER";
  $("edit-state").replaceChildren(...(savedAt === edits.changed
    ? ["Now run this where the file was saved, then reload: ", make("code", {}, `mosaic survey -o ${shown} --edits ${editsName()}`)]
    : ["Your edits are not in the PDF and the lists yet."]));
  $("title").textContent = edits.title || review.title;
  $("comment").textContent = edits.comment;
}

// A name of its own for each state, since a browser would save a second edits.json under another name.
function editsName() {
  const local = new Date(edits.changed - 60000 * new Date().getTimezoneOffset());
  return `edits-${local.toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}.json`;
}

function startEditing() {
  for (const field of $("cover").querySelectorAll("[name]")) {
    field.value = edits[field.name];
    field.oninput = () => changeEdits(() => { edits[field.name] = field.value; });
  }
  $("cover").querySelector("[name=title]").placeholder = review.title;
  $("save").onclick = () => {
    const file = new Blob([JSON.stringify(edits, null, 1)], { type: "application/json" });
    make("a", { href: URL.createObjectURL(file), download: editsName() }).click();
    savedAt = edits.changed;
    showEditState();
  };
  $("discard").onclick = () => {
    if (!confirm("Discard the edits that are not in the PDF yet?")) return;
    savedAt = edits.changed;
    try { localStorage.removeItem(STORE); } finally { location.reload(); }
  };
  showEditState();
}
