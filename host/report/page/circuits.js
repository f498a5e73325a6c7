// The schedule of optical circuits: a strip of the slots in time, and a ring of Pods for each slot.

const RING_SIZE = 280;
const RING_RADIUS = 90;
const MOST_NAMED_PODS = 48;
const MOST_TURNS = 256;

/** The turns that the slots take in one iteration, as far as they are drawn. */
function slotTurns({ slots, iteration }) {
  if (slots.length === 1) return [{ slot: 0, start: 0, seconds: iteration }];
  const turns = [];
  for (let start = 0; start < iteration && turns.length < MOST_TURNS; ) {
    const slot = turns.length % slots.length;
    turns.push({ slot, start, seconds: Math.min(slots[slot].seconds, iteration - start) });
    start += slots[slot].seconds;
  }
  return turns;
}

function drawRing(canvas, pods, triples, colour) {
  const context = startDrawing(canvas, RING_SIZE, RING_SIZE);
  context.translate(RING_SIZE / 2, RING_SIZE / 2);
  const angle = (pod) => (2 * Math.PI * pod) / pods.length - Math.PI / 2;
  const point = (pod) => [RING_RADIUS * Math.cos(angle(pod)), RING_RADIUS * Math.sin(angle(pod))];
  context.strokeStyle = colour;
  for (let at = 0; at < triples.length; at += 3) {
    context.lineWidth = Math.min(triples[at + 2], 12) * Math.min(1, MOST_NAMED_PODS / pods.length);
    context.beginPath();
    context.moveTo(...point(triples[at]));
    context.quadraticCurveTo(0, 0, ...point(triples[at + 1]));
    context.stroke();
  }
  if (pods.length > MOST_NAMED_PODS) return;
  context.fillStyle = themeColour("text");
  pods.forEach((name, pod) => {
    const side = Math.cos(angle(pod)) < -1e-9 ? -1 : 1;
    context.save();
    context.rotate(angle(pod) + (side < 0 ? Math.PI : 0));
    context.textAlign = side < 0 ? "right" : "left";
    const label = fitText(context, name, RING_SIZE / 2 - RING_RADIUS - 6);
    context.fillText(label, side * (RING_RADIUS + 5), 0);
    context.restore();
  });
}

function showCircuits(circuits) {
  const { pods, slots, iteration, late, least, delay } = circuits;
  const isFixed = slots.length === 1;
  byId("circuits-section").hidden = false;
  byId("circuits-note").textContent =
    `Simulated: ${formatSeconds(iteration)} an iteration, or ${formatSeconds(late)} with compute ` +
    `5% late. No schedule on these nodes takes under ${formatSeconds(least)}. ` +
    (isFixed ? "The circuits never change." : `Each change takes ${formatSeconds(delay)}.`) +
    " A wider line is more circuits.";

  const draw = () => {
    const colourOf = (slot) => orderColour(slot / slots.length);
    const turnBar = ({ slot, start, seconds }) => {
      const { fill, ink } = colourOf(slot);
      const style = `flex-grow: ${(100 * seconds) / iteration}; background: ${fill}; color: ${ink}`;
      const title = `Slot ${slot + 1}, from ${formatSeconds(start)}`;
      return element("div", { style, title }, `${slot + 1}`);
    };
    byId("schedule").replaceChildren(...slotTurns(circuits).map(turnBar));
    byId("slots").replaceChildren();
    slots.forEach(({ seconds, triples }, slot) => {
      const count = counted(sum(triples.filter((_, at) => at % 3 === 2)), "circuit");
      const caption = isFixed ? count : `Slot ${slot + 1}: ${count} for ${formatSeconds(seconds)}`;
      const canvas = element("canvas", { role: "img", ariaLabel: caption });
      byId("slots").append(element("figure", {}, canvas, element("figcaption", {}, caption)));
      drawRing(canvas, pods, triples, colourOf(slot).fill);
    });
  };
  draw();
  darkScheme.addEventListener("change", draw);
}
