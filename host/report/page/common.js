// For every report: elements, numbers, colours and tooltips. Users' text enters a page only as a
// text node or on a canvas, never as markup.

const byId = (id) => document.getElementById(id);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);
const range = (length) => Array.from({ length }, (_, index) => index);

/** `children` are elements or text. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** The row whose number is `strong` stands out. */
function table(header, rows, strong = -1) {
  const made = element("table");
  if (header) made.append(element("tr", {}, ...header.map((text) => element("th", {}, text))));
  rows.forEach((cells, index) => {
    const className = index === strong ? "strong" : "";
    made.append(element("tr", { className }, ...cells.map((cell) => element("td", {}, cell))));
  });
  return made;
}

function bar(part, whole, variant = "") {
  const filled = element("div", { style: `width: ${whole > 0 ? (100 * part) / whole : 0}%` });
  return element("div", { className: `bar ${variant}` }, filled);
}

const withCommas = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${withCommas(number)} ${noun}${number === 1 ? "" : "s"}`;

function formatBytes(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB", "PB", "EB"];
  let unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.length; ++unit) bytes /= 1000;
  return `${unit === 0 ? bytes : bytes.toPrecision(3)} ${units[unit]}`;
}

function formatSeconds(seconds) {
  return seconds < 0.9995
    ? `${Number((1000 * seconds).toPrecision(3))} ms`
    : `${seconds.toFixed(2)} s`;
}

/** Never rounds to none or to all. */
function formatShare(part, whole) {
  if (part === 0) return "0%";
  if (part === whole) return "100%";
  const percent = (100 * part) / whole;
  if (percent < 0.05) return "under 0.1%";
  return percent > 99.9 && part < whole ? "over 99.9%" : `${percent.toFixed(1)}%`;
}

const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const themeColour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** The red, green and blue at `place`, from 0 to 1, along evenly spaced colours. */
function blend(stops, place) {
  const scaled = place * (stops.length - 1);
  const low = Math.min(Math.floor(scaled), stops.length - 2);
  return stops[low].map((from, i) =>
    Math.round(from + (stops[low + 1][i] - from) * (scaled - low)),
  );
}

// Both ramps change steadily in lightness, so they keep their order with any colour blindness.
const VIRIDIS = [
  [68, 1, 84],
  [71, 45, 123],
  [59, 82, 139],
  [44, 114, 142],
  [33, 145, 140],
  [40, 174, 128],
  [94, 201, 98],
  [173, 220, 48],
  [253, 231, 37],
];
const HEAT_ON_LIGHT = [
  [253, 222, 178],
  [247, 148, 65],
  [205, 72, 20],
  [105, 28, 12],
];
const HEAT_ON_DARK = [
  [92, 50, 30],
  [190, 82, 26],
  [247, 156, 72],
  [255, 236, 200],
];

/** For a place in an order, without the end of the ramp that would fade into the page. */
function orderColour(place) {
  const rgb = blend(VIRIDIS, darkScheme.matches ? 0.2 + 0.8 * place : 0.04 + 0.93 * place);
  return { fill: `rgb(${rgb})`, ink: rgb[1] > 140 ? "#000" : "#fff" };
}

const heatColour = (place) =>
  `rgb(${blend(darkScheme.matches ? HEAT_ON_DARK : HEAT_ON_LIGHT, place)})`;

function rampLegend(colourAt, low, high) {
  const style = `background: linear-gradient(to right, ${range(9).map((i) => colourAt(i / 8))})`;
  return element("span", {}, low, element("i", { className: "ramp", style }), high);
}

/** Clears a canvas to a size in CSS pixels, sharp on any screen, and returns its context. */
function startDrawing(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  context.textBaseline = "middle";
  return context;
}

/** Cuts from the front, since names tend to differ at their ends. */
function fitText(context, text, width) {
  if (context.measureText(text).width <= width) return text;
  const letters = [...text].slice(-Math.ceil(width / 3));
  while (letters.length > 0 && context.measureText(`…${letters.join("")}`).width > width)
    letters.shift();
  return `…${letters.join("")}`;
}

/** Beside a point of the window. Without lines, it hides the tooltip. */
function showTooltip(lines, x, y) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !lines;
  if (!lines) return;
  tooltip.replaceChildren(...lines.map((line) => element("div", {}, line)));
  const room = document.documentElement.clientWidth - tooltip.offsetWidth - 4;
  const fitsBelow = y + 20 + tooltip.offsetHeight < innerHeight;
  tooltip.style.left = `${Math.max(4, Math.min(x + 14, room))}px`;
  tooltip.style.top = `${y + (fitsBelow ? 16 : -12 - tooltip.offsetHeight)}px`;
}

/** `linesAt(x, y)` gives the tooltip for a point of `target`, or nothing. */
function addTooltip(target, linesAt) {
  const hide = () => showTooltip(null);
  target.addEventListener("mousemove", (event) =>
    showTooltip(linesAt(event.offsetX, event.offsetY), event.clientX, event.clientY),
  );
  target.addEventListener("mouseleave", hide);
  addEventListener("scroll", hide, true);
}

/** Calls `draw` now, and whenever the width of `box` or the colour scheme changes. */
function keepDrawn(box, draw) {
  draw();
  let width = box.clientWidth;
  new ResizeObserver(() => {
    if (box.clientWidth === width) return;
    width = box.clientWidth;
    requestAnimationFrame(draw);
  }).observe(box);
  darkScheme.addEventListener("change", draw);
}
