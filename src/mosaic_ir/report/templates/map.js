const BADGE = 24; // pixels across
const ANGLES = [-90, -45, -135, 0, 180, 45, 135, 90];
const MOST_NUMBERED = 200;

for (const figure of document.querySelectorAll(".map")) {
  const frame = figure.querySelector(".map-window");
  const ground = figure.querySelector(".map-ground");
  const pins = [...figure.querySelectorAll(".map-pins a")];
  const { width, height } = ground.viewBox.baseVal;
  let zoom = 1, x = width / 2, y = height / 2; // the point in the window's middle
  const scale = () => zoom * Math.min(frame.clientWidth / width, frame.clientHeight / height);

  function draw() {
    if (!frame.clientWidth) return;
    const across = frame.clientWidth / scale(), down = frame.clientHeight / scale();
    const within = (at, seen, whole) => (seen >= whole ? whole / 2 : Math.min(Math.max(at, seen / 2), whole - seen / 2));
    x = within(x, across, width);
    y = within(y, down, height);
    ground.setAttribute("viewBox", [x - across / 2, y - down / 2, across, down].join(" "));
    frame.classList.toggle("zoomed", zoom > 1);
    drawScaleBar(figure.dataset.metres / scale());
    placePins(x - across / 2, y - down / 2, scale(), frame.clientWidth, frame.clientHeight);
  }

  function drawScaleBar(metresPerPixel) {
    const most = 140 * metresPerPixel, power = 10 ** Math.floor(Math.log10(most));
    const metres = power * [5, 2, 1].find((step) => step * power <= most);
    const bar = figure.querySelector(".map-scale");
    bar.style.width = `${metres / metresPerPixel}px`;
    bar.textContent = `${+metres.toPrecision(1)} m`;
  }

  // The most severe choose first. A number that finds no room waits until the reader zooms in.
  function placePins(left, top, scale, right, bottom) {
    const inside = ([x, y], margin) => x >= margin && y >= margin && x <= right - margin && y <= bottom - margin;
    const clear = ([x, y], others, gap) => others.every(([u, v]) => Math.hypot(x - u, y - v) > gap);
    const spots = pins.map((pin) => [(pin.dataset.x - left) * scale, (pin.dataset.y - top) * scale]);
    const first = spots.filter((spot) => inside(spot, 0)).slice(0, MOST_NUMBERED), taken = [];
    pins.forEach((pin, index) => {
      const [x, y] = spots[index];
      const places = (first.includes(spots[index]) ? [20, 42] : []).flatMap((reach) => ANGLES.map((angle) => {
        const turn = (angle * Math.PI) / 180;
        return { reach, angle, at: [x + reach * Math.cos(turn), y + reach * Math.sin(turn)] };
      }));
      const place = places.find(({ at }) => inside(at, BADGE / 2) && clear(at, taken, BADGE + 1) && clear(at, first, BADGE / 2 + 4));
      if (place) taken.push(place.at);
      pin.hidden = !inside([x, y], 0);
      pin.toggleAttribute("data-crowded", !place);
      pin.style.cssText = `left: ${x}px; top: ${y}px; --reach: ${place?.reach ?? 20}px; --angle: ${place?.angle ?? -90}deg`;
    });
  }

  function zoomBy(factor, event) {
    const box = frame.getBoundingClientRect(), before = scale();
    zoom = Math.min(Math.max(zoom * factor, 1), 32);
    if (event) { // the point under the pointer stays there
      x += (event.clientX - box.left - box.width / 2) * (1 / before - 1 / scale());
      y += (event.clientY - box.top - box.height / 2) * (1 / before - 1 / scale());
    }
    draw();
  }

  for (const button of figure.querySelectorAll("[data-zoom]")) button.onclick = () => zoomBy(+button.dataset.zoom);
  frame.ondblclick = (event) => zoomBy(2, event);
  frame.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return; // the wheel alone scrolls the page; a pinch on a touchpad counts as Ctrl
    event.preventDefault();
    zoomBy(2 ** (-event.deltaY / 200), event);
  }, { passive: false });

  let held = null;
  frame.onpointerdown = (event) => (held = event);
  frame.onpointermove = (event) => {
    if (!event.buttons || held?.pointerId !== event.pointerId) return;
    x -= (event.clientX - held.clientX) / scale();
    y -= (event.clientY - held.clientY) / scale();
    held = event;
    draw();
  };
  frame.onpointerup = frame.onpointerleave = () => (held = null);

  const layer = figure.querySelector(".map-layer");
  const showLayer = () => ground.querySelectorAll("image").forEach((image, index) => {
    image.style.display = index === (layer?.selectedIndex ?? 0) ? "" : "none";
  });
  layer?.addEventListener("change", showLayer);
  addEventListener("pageshow", showLayer);
  showLayer();
  new ResizeObserver(draw).observe(frame);
}
