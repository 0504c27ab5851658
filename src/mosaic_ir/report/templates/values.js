// Measured values, as frames.py packs them: 16-bit differences, low bytes and then high bytes, deflated.
const NO_DATA = 65535;

async function loadValues(address) {
  const script = Object.assign(document.createElement("script"), { src: address });
  await new Promise((resolve, reject) => {
    Object.assign(script, { onload: resolve, onerror: reject });
    document.head.append(script);
  }).finally(() => script.remove());
  const { size_hw: [height, width], unit, low, step, data } = script.values;
  const packed = new Blob([Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0))]);
  const bytes = new Uint8Array(await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
  const steps = new Uint16Array(height * width);
  for (let i = 0; i < steps.length; i++) steps[i] = (i && steps[i - 1]) + bytes[i] + 256 * bytes[steps.length + i];

  // x and y are shares of the frame's width and height.
  return (x, y) => {
    const cell = (share, size) => Math.min(size - 1, Math.max(0, Math.floor(share * size)));
    const found = steps[cell(y, height) * width + cell(x, width)];
    if (found === NO_DATA) return "no data";
    const value = low + found * step;
    return unit === "celsius" ? `${value.toFixed(1)} °C` : `${Number(value.toFixed(2))} counts`;
  };
}
