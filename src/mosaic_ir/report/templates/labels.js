// Boxes, peaks and labels over a picture. As in labels.py, no label covers another or a marked spot.
const LINE = 18, ARM = 7, MOST_LABELS = 200;

function* placesFor([left, top, right, bottom], width) {
  const middle = (top + bottom - LINE) / 2;
  for (const gap of [1, LINE / 2, 1.6 * LINE, 2.7 * LINE, 3.8 * LINE]) {
    for (const x of [left, right - width]) yield* [[x, top - LINE - gap], [x, bottom + gap]];
    yield* [[right + gap, middle], [left - width - gap, middle]];
  }
}

// `items` come most important first. `textsOf` gives an item's label, and shorter ones for want of room.
function drawMarks(holder, items, textsOf) {
  const { width, height } = holder.parentNode.getBoundingClientRect();
  const [rows, columns] = current.size_hw;
  const scaled = (numbers) => numbers.map((number, axis) => number * (axis % 2 ? height / rows : width / columns));
  const lines = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const stroke = (path, colour) => {
    const line = lines.appendChild(document.createElementNS(lines.namespaceURI, "path"));
    line.setAttribute("d", path);
    line.setAttribute("stroke", colour);
  };
  holder.replaceChildren();
  const taken = [];
  for (const item of items) {
    const [left, top, right, bottom] = scaled(item.box), box = make("div");
    box.style.cssText = `--colour: ${item.colour}; left: ${left}px; top: ${top}px; width: ${right - left}px; height: ${bottom - top}px`;
    box.classList.toggle("chosen", item.number !== null && item.number === chosen);
    holder.prepend(box);
    if (holder.id === "boxes") item.node = box;
    if (Math.max(right - left, bottom - top) < 4 * LINE) taken.push([left, top, right, bottom]);
    if (item.reading) {
      const [x, y] = scaled(item.reading.xy);
      stroke(`M${x - ARM},${y}h4m6,0h4M${x},${y - ARM}v4m0,6v4`, item.colour);
      taken.push([x - ARM, y - ARM, x + ARM, y + ARM]);
    }
  }
  holder.append(lines);

  const isFree = ([x, y, end, foot]) => taken.every(([left, top, right, bottom]) => x >= right || left >= end || y >= bottom || top >= foot);
  function place(item, text) {
    const label = holder.appendChild(make("span", {}, text)), box = scaled(item.box);
    const across = label.getBoundingClientRect().width;
    for (const [wishX, wishY] of placesFor(box, across)) {
      const x = clamp(wishX, 0, width - across), y = clamp(wishY, 0, height - LINE);
      if (!isFree([x, y, x + across, y + LINE])) continue;
      taken.push([x - 1, y - 1, x + across + 1, y + LINE + 1]);
      label.style.cssText = `--colour: ${item.colour}; left: ${x}px; top: ${y}px`;
      const toX = clamp(x + across / 2, box[0], box[2]), toY = clamp(y + LINE / 2, box[1], box[3]);
      stroke(`M${clamp(toX, x, x + across)},${clamp(toY, y, y + LINE)}L${toX},${toY}`, item.colour);
      return true;
    }
    label.remove();
    return false;
  }
  for (const item of items.slice(0, MOST_LABELS)) textsOf(item).some((text) => place(item, text));
}
