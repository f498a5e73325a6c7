// The iteration in time: the critical chain, and a row of lanes for each stage or kind.

// In the order of Activity, but for the last, which is a transfer.
const ACTIVITIES = [
  { name: "Compute", colour: "backward" },
  { name: "Forward", colour: "forward" },
  { name: "Backward", colour: "backward" },
  { name: "Weight gradients", colour: "weights" },
  { name: "Forward and backward", colour: "paired" },
  { name: "Latency", colour: "neutral" },
];
// No blue, which is for compute.
const KIND_COLOURS = [
  "#e8790c",
  "#1a9e6e",
  "#d6409f",
  "#d4b106",
  "#d93a32",
  "#9a5cd6",
  "#9c6b43",
  "#7cb518",
];
const HIDDEN_OPACITY = 0.3;
const NAME_WIDTH = 84;
const AXIS_HEIGHT = 22;
const MOST_TIME_ZOOM = 4096;

/** The last bar that starts no later than `tick`, or the first. */
const barAt = (bars, tick) =>
  Math.max(
    bars.findLastIndex(({ start }) => start <= tick),
    0,
  );

class Timeline {
  constructor(packed, kindNames) {
    Object.assign(this, { packed, zoom: 1, firstTick: 0, box: byId("timeline") });
    this.canvas = this.box.querySelector("canvas");
    this.captions = packed.captions.map(([activity, kind, link, isCritical, time, exposed]) => ({
      ...(kind < 0 ? ACTIVITIES[activity] : { name: kindNames[kind] }),
      ...{ activity, kind, isCritical, link: packed.links[link]?.name },
      ...{ seconds: time / 1e9, exposed: exposed / 1e9 },
    }));
    this.layOut();
    this.chosen = { lane: 0, bar: 0 }; // by the keyboard

    byId("timeline-section").hidden = false;
    byId("timeline-note").textContent = this.note();
    byId("timeline-in").onclick = () => this.zoomBy(2);
    byId("timeline-out").onclick = () => this.zoomBy(1 / 2);
    byId("timeline-pan").oninput = ({ target }) =>
      this.panTo(target.value * (packed.ticks - this.ticksInView));
    this.canvas.onkeydown = (event) => this.press(event);
    this.canvas.onfocus = () => this.canvas.matches(":focus-visible") && this.showChosen();
    this.canvas.onblur = () => {
      showTooltip(null);
      this.draw();
    };
    addTooltip(this.canvas, (x, y) => this.describeAt(x, y));
    keepDrawn(this.box, () => {
      this.showLegend();
      this.panTo(this.firstTick);
    });
  }

  get ticksInView() {
    return this.packed.ticks / this.zoom;
  }

  xOf(tick) {
    const width = this.box.clientWidth - NAME_WIDTH;
    return NAME_WIDTH + ((tick - this.firstTick) * width) / this.ticksInView;
  }

  secondsAt(tick) {
    return (tick * this.packed.seconds) / this.packed.ticks;
  }

  colourOf({ kind, colour }) {
    return kind < 0 ? themeColour(colour) : KIND_COLOURS[kind % KIND_COLOURS.length];
  }

  unpack(flat) {
    let end = 0;
    return range(flat.length / 3).map((index) => {
      const start = end + flat[3 * index];
      end = start + flat[3 * index + 1];
      return { start, end, caption: this.captions[flat[3 * index + 2]] };
    });
  }

  layOut() {
    const { chain, rows, stages } = this.packed;
    const [passHeight, transferHeight, gap] =
      stages === 0 ? [14, 14, 8] : rows.length <= 32 ? [11, 6, 6] : [5, 3, 3];
    this.lanes = [];
    this.height = AXIS_HEIGHT;
    const addLanes = (name, lanes, height) =>
      lanes.map((flat) => {
        this.lanes.push({ name, top: this.height, height, bars: this.unpack(flat) });
        this.height += height + 1;
        return this.lanes.at(-1);
      });
    this.chain = addLanes("Critical chain", chain, 16)[0];
    this.height += 12;
    this.rows = rows.map(({ name, passes, transfers }) => {
      const row = {
        passes: addLanes(name, passes, passHeight),
        transfers: addLanes(name, transfers, transferHeight),
      };
      this.height += gap;
      return row;
    });
  }

  note() {
    const { stages, rows, microBatches, isShortened, omitsSteps } = this.packed;
    const drawn = `${withCommas(microBatches)} micro-batch${microBatches === 1 ? "" : "es"}`;
    return [
      stages > 0 && "Each stage has its passes, and below them what it sends.",
      stages > 0 && !isShortened && `The iteration has ${drawn}.`,
      isShortened && `Only ${drawn} are drawn; the figures and tables are for the whole iteration.`,
      rows.length < stages && `${rows.length} of ${withCommas(stages)} stages are drawn.`,
      omitsSteps && "Some steps are too brief, or too many at once, to be drawn.",
      "Point at a step, or use the arrow keys, for its time and link.",
    ]
      .filter(Boolean)
      .join(" ");
  }

  showLegend() {
    const key = (text, className, style = "") =>
      element("span", {}, element("i", { className: `swatch ${className}`, style }), text);
    const order = ({ activity, kind }) => activity + Math.max(kind, 0);
    const sorts = [...new Map(this.captions.map((caption) => [order(caption), caption])).values()];
    byId("timeline-colours").replaceChildren(
      ...sorts
        // A stated job's rows already name its kinds.
        .filter(({ kind }) => kind < 0 || this.packed.stages > 0)
        .sort((a, b) => order(a) - order(b))
        .map((caption) => key(caption.name, "plain", `background: ${this.colourOf(caption)}`)),
    );
    byId("timeline-marks").replaceChildren(
      key("Exposed", "plain", "background: var(--muted)"),
      key("Hidden by compute", "plain", `background: var(--muted); opacity: ${HIDDEN_OPACITY}`),
      key("On the critical chain", "underline"),
    );
  }

  zoomBy(factor) {
    const middle = this.firstTick + this.ticksInView / 2;
    this.zoom = Math.min(Math.max(this.zoom * factor, 1), MOST_TIME_ZOOM);
    this.panTo(middle - this.ticksInView / 2);
  }

  panTo(tick) {
    const room = this.packed.ticks - this.ticksInView;
    this.firstTick = Math.min(Math.max(tick, 0), room);
    Object.assign(byId("timeline-pan"), { hidden: room === 0, value: this.firstTick / room || 0 });
    byId("timeline-out").disabled = this.zoom === 1;
    byId("timeline-in").disabled = this.zoom === MOST_TIME_ZOOM;
    this.draw();
  }

  draw() {
    this.width = this.box.clientWidth;
    const context = (this.context = startDrawing(this.canvas, this.width, this.height));
    this.ink = themeColour("text");
    for (const caption of this.captions) caption.fill = null;
    this.drawAxis();
    this.drawNames();
    context.beginPath();
    context.rect(NAME_WIDTH, 0, this.width, this.height);
    context.clip();
    this.drawBars(this.chain, this.visible(this.chain));
    for (const { passes, transfers } of this.rows) {
      for (const lane of [...passes, ...transfers]) this.drawBars(lane, this.visible(lane));
      // A stated job has one stage, whose compute is the first row.
      this.veil(transfers, this.packed.stages > 0 ? passes : this.rows[0].passes);
      for (const lane of [...passes, ...transfers]) this.drawCritical(lane);
    }
    if (this.canvas.matches(":focus-visible")) this.drawChosen();
  }

  drawAxis() {
    const { context } = this;
    const span = this.secondsAt(this.ticksInView);
    const least = (110 * span) / Math.max(this.width - NAME_WIDTH, 110);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
    const first = Math.ceil(this.secondsAt(this.firstTick) / step);
    const [scale, unit] = this.packed.seconds < 1 ? [1000, "ms"] : [1, "s"];
    for (const mark of range(Math.ceil(span / step))) {
      const seconds = (first + mark) * step;
      const x = Math.round(this.xOf(seconds / this.secondsAt(1)));
      context.fillStyle = themeColour("line");
      context.fillRect(x, 2, 1, this.height);
      context.fillStyle = themeColour("muted");
      const label = `${Number((scale * seconds).toPrecision(8))} ${unit}`;
      if (x + 4 + context.measureText(label).width < this.width) context.fillText(label, x + 4, 9);
    }
  }

  drawNames() {
    const { context } = this;
    context.fillStyle = this.ink;
    for (const { name, top, height } of [
      this.chain,
      ...this.rows.map((row) => row.passes[0] ?? row.transfers[0]),
    ]) {
      context.fillText(fitText(context, name, NAME_WIDTH - 6), 0, top + height / 2 + 1);
    }
  }

  /** The bars of a lane that are in view, with their places in pixels. */
  visible({ bars }) {
    const { firstTick, ticksInView } = this;
    const scale = (this.width - NAME_WIDTH) / ticksInView;
    return bars
      .filter(({ start, end }) => end > firstTick && start < firstTick + ticksInView)
      .map(({ start, end, caption }) => ({
        x: NAME_WIDTH + (start - firstTick) * scale,
        width: (end - start) * scale,
        caption,
      }));
  }

  drawBars({ top, height }, bars) {
    for (const { x, width, caption } of bars) {
      this.context.fillStyle = caption.fill ??= this.colourOf(caption);
      this.context.fillRect(x, top, width > 5 ? width - 0.7 : width, height);
    }
  }

  /** Pales transfers for as long as their stage computes. */
  veil(transfers, passes) {
    if (transfers.length === 0) return;
    const { context } = this;
    const { top } = transfers[0];
    const height = transfers.at(-1).top + transfers.at(-1).height - top;
    const spans = [];
    const bars = passes.flatMap((lane) => this.visible(lane)).sort((a, b) => a.x - b.x);
    for (const { x, width } of bars) {
      const last = spans.at(-1);
      if (last?.right >= x - 1e-6) last.right = Math.max(last.right, x + width);
      else spans.push({ left: x, right: x + width });
    }
    context.fillStyle = themeColour("card");
    context.globalAlpha = 1 - HIDDEN_OPACITY;
    for (const { left, right } of spans) context.fillRect(left, top, right - left, height);
    context.globalAlpha = 1;
  }

  /** Nothing hides a step that the iteration waits for. */
  drawCritical(lane) {
    const bars = this.visible(lane).filter(({ caption }) => caption.isCritical);
    this.drawBars(lane, bars);
    this.context.fillStyle = this.ink;
    for (const { x, width } of bars) this.context.fillRect(x, lane.top + lane.height - 1, width, 2);
  }

  drawChosen() {
    const { top, height, bars } = this.lanes[this.chosen.lane];
    const { start, end } = bars[this.chosen.bar];
    const x = this.xOf(start);
    Object.assign(this.context, { strokeStyle: this.ink, lineWidth: 2 });
    this.context.strokeRect(x - 1, top - 1, this.xOf(end) - x + 2, height + 2);
  }

  describe(lane, { caption: { name, kind, link, seconds, exposed, isCritical } }) {
    const exposure = exposed === 0 ? "hidden" : `${formatSeconds(exposed)} exposed`;
    return [
      name,
      kind < 0 ? formatSeconds(seconds) : `${formatSeconds(seconds)}, ${exposure}`,
      ...(link ? [`Waits for the ${link}`] : []),
      ...(this.packed.stages > 0 && lane !== this.chain ? [lane.name] : []),
      ...(isCritical ? ["On the critical chain"] : []),
    ];
  }

  describeAt(x, y) {
    const lane = this.lanes.find(({ top, height }) => y >= top && y <= top + height);
    if (!lane || x < NAME_WIDTH) return null;
    const ticksInPixel = this.ticksInView / (this.width - NAME_WIDTH);
    const tick = this.firstTick + (x - NAME_WIDTH) * ticksInPixel;
    const within = (reach) =>
      lane.bars.find(({ start, end }) => start - reach <= tick && tick < end + reach);
    const found = within(0) ?? within(2 * ticksInPixel);
    return found && this.describe(lane, found);
  }

  press(event) {
    const { lane, bar } = this.chosen;
    const { bars } = this.lanes[lane];
    const toLane = (other) =>
      other in this.lanes
        ? { lane: other, bar: barAt(this.lanes[other].bars, bars[bar].start) }
        : this.chosen;
    const moved = {
      ArrowLeft: { lane, bar: Math.max(bar - 1, 0) },
      ArrowRight: { lane, bar: Math.min(bar + 1, bars.length - 1) },
      Home: { lane, bar: 0 },
      End: { lane, bar: bars.length - 1 },
      ArrowUp: toLane(lane - 1),
      ArrowDown: toLane(lane + 1),
    }[event.key];
    if (!moved || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.chosen = moved;
    this.showChosen();
  }

  showChosen() {
    const lane = this.lanes[this.chosen.lane];
    const chosen = lane.bars[this.chosen.bar];
    const middle = (chosen.start + chosen.end) / 2;
    const isInView = middle >= this.firstTick && middle <= this.firstTick + this.ticksInView;
    this.panTo(isInView ? this.firstTick : middle - this.ticksInView / 2);
    const bottom = () => this.canvas.getBoundingClientRect().top + lane.top + lane.height;
    if (bottom() < lane.height || bottom() > innerHeight) scrollBy(0, bottom() - innerHeight / 2);
    const show = () => {
      const x = this.canvas.getBoundingClientRect().left + this.xOf(middle);
      showTooltip(this.describe(lane, chosen), x, bottom());
    };
    show();
    requestAnimationFrame(show); // Scrolling hides a tooltip before the next frame.
  }
}
