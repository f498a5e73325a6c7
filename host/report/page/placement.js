// The placement report: its headline figures and tables, and the start of everything else.

const MOST_KINDS = 50;
const MOST_WAITS = 6;

const bytesBetween = (kind) => sum(kind.byTier);

function showHeader({ model, ranks, ranksPerNode }) {
  const title = `${model?.name ?? "Stated traffic"}, ${counted(ranks, "rank")}`;
  document.title = `${title} · podfit`;
  byId("title").textContent = title;
  byId("subtitle").textContent = [
    ...(model?.layout ?? []),
    `${counted(ranksPerNode, "rank")} in a task`,
  ].join(" · ");
}

function bestFitFigure(cost, bestFit) {
  if (bestFit === null) return ["Against Best-Fit", "–", "Best-Fit found no placement"];
  const change = BigInt(cost) - BigInt(bestFit);
  if (change === 0n) return ["Against Best-Fit", "The same", "in cost"];
  if (bestFit === "0") return ["Against Best-Fit", "More", "Best-Fit costs nothing"];
  const share = formatShare(Math.abs(Number(change)), Number(bestFit));
  return ["Against Best-Fit", `${share} ${change < 0n ? "less" : "more"}`, "in cost"];
}

/** Rounds up, so that "at most" stays true. */
function boundFigure(cost, bound) {
  if (cost === bound) return ["Against the optimum", "Optimal", "the cost equals the bound"];
  if (bound === null || bound === "0")
    return ["Against the optimum", "–", "no useful bound is known"];
  const excess = Number(BigInt(cost) - BigInt(bound)) / Number(bound);
  return excess < 1
    ? [
        "Against the optimum",
        `≤ ${(Math.ceil(1000 * excess) / 10).toFixed(1)}%`,
        "above it, by the lower bound",
      ]
    : [
        "Against the optimum",
        `≤ ${(1 + Math.ceil(10 * excess) / 10).toFixed(1)} times`,
        "its cost, by the lower bound",
      ];
}

function showFigures({ cost, bestFit, bound, kinds, links, time, circuits }, cluster) {
  const between = sum(kinds.map(bytesBetween));
  const total = between + sum(kinds.map((kind) => kind.inside));
  const figures = [
    [
      "Uses",
      counted(cluster.tasksOfNode.size, "node"),
      `of ${withCommas(cluster.nodeCount)}, in ${withCommas(links.pods.length)} of ${counted(cluster.pods.length, "Pod")}`,
    ],
    [
      "Between Pods",
      formatBytes(between),
      `${formatShare(between, total)} of an iteration's ${formatBytes(total)}`,
    ],
    bestFitFigure(cost, bestFit),
    boundFigure(cost, bound),
  ];
  if (circuits) figures.push(["Iteration", formatSeconds(circuits.iteration), "simulated on circuits"]);
  if (time) {
    figures.push(
      ["Iteration", formatSeconds(time.iteration), "as an estimate"],
      ["Communication", formatSeconds(time.seconds), "that it adds to the iteration"],
    );
  }
  for (const [label, value, note] of figures) {
    const parts = [
      element("span", { className: "muted" }, label),
      element("strong", {}, value),
      element("small", {}, note),
    ];
    byId("figures").append(element("div", {}, ...parts));
  }
}

function showCosts({ cost, bestFit, bound }) {
  const costs = [
    ["This placement", cost],
    ["Best-Fit", bestFit],
    ["Lower bound", bound],
  ].filter(([, value]) => value !== null);
  const most = largest(costs.map(([, value]) => Number(value)));
  const rows = costs.map(([name, value], index) => [
    name,
    bar(Number(value), most, index > 0 ? "neutral" : ""),
    withCommas(BigInt(value)),
  ]);
  byId("costs").append(table(null, rows, 0));
}

function showKinds({ kinds }, { tiers }) {
  const total = {
    name: "Total",
    inside: sum(kinds.map((kind) => kind.inside)),
    byTier: tiers.map((_, tier) => sum(kinds.map((kind) => kind.byTier[tier]))),
    cost: sum(kinds.map((kind) => kind.cost)),
  };
  // With one tier, its column would only repeat the one before it.
  const perTier = (cells) => (tiers.length > 1 ? cells : []);
  const row = (kind) => [
    kind.name,
    formatBytes(kind.inside + bytesBetween(kind)),
    formatBytes(bytesBetween(kind)),
    ...perTier(kind.byTier.map(formatBytes)),
    kind === total ? "" : `${withCommas(kind.split)} of ${withCommas(kind.groups)}`,
    ...(kind === total
      ? ["", ""]
      : [formatShare(kind.cost, total.cost), bar(kind.cost, total.cost)]),
  ];
  const header = [
    "Kind",
    "Per iteration",
    "Between Pods",
    ...perTier(tiers.map(({ name, cost }) => `${name} (×${cost})`)),
    "Groups split",
    "Share of cost",
    "",
  ];
  const areMany = kinds.length > MOST_KINDS;
  const shown = areMany ? [...kinds].sort((a, b) => b.cost - a.cost).slice(0, MOST_KINDS) : kinds;
  byId("kinds").append(table(header, [...shown, total].map(row), shown.length));
  if (areMany) {
    const note = `The ${MOST_KINDS} costliest of ${counted(kinds.length, "kind")}. The total is of all.`;
    byId("kinds").append(element("p", { className: "muted" }, note));
  }
}

function showTime({ hardware, nicRate, oversubscription, kinds, uplinks }) {
  byId("time").hidden = false;
  byId("time-note").textContent =
    `Assumes ${hardware}: ${nicRate} GB/s NICs, uplinks at ${oversubscription.join(":1 then ")}:1.`;
  const slowest = [...kinds].sort((a, b) => b.seconds - a.seconds).slice(0, MOST_KINDS);
  const kindRow = ({ name, seconds, exposed, limit }) => [
    name,
    bar(seconds, slowest[0].seconds),
    formatSeconds(seconds),
    formatSeconds(exposed),
    seconds > 0 ? limit : "–",
  ];
  byId("time-kinds").append(
    table(["Kind", "", "Time", "Exposed", "Limited by"], slowest.map(kindRow)),
  );
  const uplinkRow = ({ name, bytes, seconds }) => [
    name,
    bar(seconds, uplinks[0].seconds),
    formatBytes(bytes),
    formatSeconds(seconds),
  ];
  byId("uplinks-section").hidden = uplinks.length === 0;
  byId("uplinks").append(table(["Uplink of", "", "Bytes", "Time"], uplinks.map(uplinkRow)));
}

function showWaits({ links }, { iteration }) {
  const waits = links.filter((link) => link.seconds > 0).sort((a, b) => b.seconds - a.seconds);
  const row = ({ name, seconds }) => [
    element("span", { title: name }, name),
    bar(seconds, waits[0].seconds),
    formatSeconds(seconds),
    formatShare(Math.min(seconds, iteration), iteration),
  ];
  byId("waits-section").hidden = waits.length === 0;
  byId("waits").append(
    table(["Link", "", "Exposed", "Of the iteration"], waits.slice(0, MOST_WAITS).map(row)),
  );
}

const data = JSON.parse(byId("data").textContent);
const cluster = new PlacedCluster(data);
const rankOrder = { name: "Task", size: cluster.taskCount, stride: data.ranksPerNode, byTask: [] };
showHeader(data);
showFigures(data, cluster);
showCosts(data);
showKinds(data, cluster);
if (data.circuits) showCircuits(data.circuits);
if (data.time) showTime(data.time);
if (data.time?.iteration > 0) {
  showWaits(data.timeline, data.time);
  new Timeline(
    data.timeline,
    data.time.kinds.map((kind) => kind.name),
  );
}
new ClusterMap(cluster, [...data.colourings, rankOrder]);
new PodMatrix(
  cluster,
  data.links,
  data.kinds.map((kind) => kind.name),
);
