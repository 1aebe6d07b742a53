// Draws each <figure data-chart> with uPlot. reports/season_charts.py describes the data.
// After adding figures to the page, call hivetoneCharts.mount(element).
const hivetoneCharts = (() => {
  "use strict";
  const DAY_S = 86400;
  const FEWEST_DAYS = 7;
  const HEIGHT = 175;
  const DRAWN_AT_ONCE = 60;
  const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
  const SIGNS = { no_cells: "✓", queen_cells: "Q", swarm: "S", other: "•" };
  const plots = new Map();

  const colour = (name) =>
    getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

  function dayText(seconds) {
    const date = new Date(seconds * 1000);
    return `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}`;
  }

  // An empty place at each end keeps the first and the last bar whole.
  function columnsOf(chart) {
    const byDay = chart.first_day !== null;
    const count = Math.max(chart.series[0].values.length, byDay ? FEWEST_DAYS : 0) + 2;
    const places = Array.from({ length: count }, (_, at) => at - 1);
    return [
      places.map((place) => xOf(chart, place)),
      ...chart.series.map(({ shape, values }) =>
        places.map((place) => (shape === "map" ? null : (values[place] ?? null))),
      ),
    ];
  }

  const xOf = (chart, place) =>
    chart.first_day === null ? place : (chart.first_day + place) * DAY_S;
  const pixelOf = (plot, chart, place) => plot.valToPos(xOf(chart, place), "x", true);

  function styleOf({ shape, colour: name, values }) {
    const paint = () => colour(name);
    const isAlone = (at) => values[at - 1] != null && values[at - 2] == null && values[at] == null;
    const lone = Array.from({ length: values.length + 1 }, (_, at) => at).filter(isAlone);
    const dots = { show: true, size: 4, width: 0, fill: paint };
    return {
      bars: {
        fill: paint,
        width: 0,
        paths: uPlot.paths.bars({ size: [values.length > 120 ? 1 : 0.8, 40] }),
        points: { show: false },
      },
      line: { stroke: paint, width: 1.6, points: { ...dots, filter: () => lone } },
      limit: { stroke: paint, dash: [4, 4], points: { show: false } },
      dots: { paths: () => null, points: dots },
      map: { show: false },
    }[shape];
  }

  function clipped(plot, draw) {
    const { ctx, bbox } = plot;
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, 0, bbox.width, bbox.top + bbox.height);
    ctx.clip();
    ctx.font = `${11 * uPlot.pxRatio}px system-ui, sans-serif`;
    ctx.textAlign = "center";
    ctx.textBaseline = "bottom";
    draw(ctx, bbox);
    ctx.restore();
  }

  function drawBehind(plot, chart) {
    const [, top] = chart.limits;
    clipped(plot, (ctx, bbox) => {
      const fill = (first, last, y, height) => {
        const left = Math.round(pixelOf(plot, chart, first - 0.5));
        ctx.fillRect(left, y, Math.round(pixelOf(plot, chart, last + 0.5)) - left, height);
      };
      ctx.fillStyle = colour("shade");
      for (const [first, last, , shaded] of chart.spells) {
        if (shaded) fill(first, last, bbox.top, bbox.height);
      }
      ctx.fillStyle = colour("drone");
      chart.hours.forEach((hour, row) => {
        const [upper, lower] = [hour + 1, hour].map((at) => Math.round(plot.valToPos(at, "y", true)));
        chart.series[row].values.forEach((value, place) => {
          if (value === null) return;
          ctx.globalAlpha = 0.08 + 0.92 * Math.min(1, value / top);
          fill(place, place, upper, lower - upper);
        });
      });
    });
  }

  function drawInFront(plot, chart) {
    clipped(plot, (ctx, bbox) => {
      for (const { shape, colour: name, values } of chart.series) {
        if (shape !== "bars" && shape !== "dots") continue;
        ctx.fillStyle = colour(name);
        values.forEach((value, place) => {
          if (value > chart.limits[1]) ctx.fillText("▲", pixelOf(plot, chart, place), bbox.top);
        });
      }
      ctx.lineWidth = uPlot.pxRatio;
      ctx.setLineDash([3 * uPlot.pxRatio, 3 * uPlot.pxRatio]);
      for (const [place, kind, text] of chart.marks) {
        const x = pixelOf(plot, chart, place);
        const isTrouble = kind === "queen_cells" || kind === "swarm";
        ctx.strokeStyle = ctx.fillStyle = colour(isTrouble ? "raised" : "faint");
        ctx.textAlign = { below: "right", above: "left" }[kind] ?? "center";
        ctx.fillText(SIGNS[kind] ?? text, x, bbox.top - uPlot.pxRatio);
        ctx.beginPath();
        ctx.moveTo(x, bbox.top);
        ctx.lineTo(x, bbox.top + bbox.height);
        ctx.stroke();
      }
    });
  }

  function reading(plot, chart) {
    const place = plot.cursor.idx - 1;
    if (place < 0 || place >= chart.series[0].values.length) return "";
    const byDay = chart.first_day !== null;
    const hour = Math.floor(plot.posToVal(plot.cursor.top, "y"));
    const shown = chart.series.filter(
      ({ shape, values }, row) =>
        values[place] !== null && shape !== "limit" && (shape !== "map" || chart.hours[row] === hour),
    );
    const values = shown.map(({ label, values }) => `${label} ${values[place]}\u00a0${chart.unit}`);
    const parts = [
      values.join(", ") || "no value",
      ...chart.spells.filter(([first, last]) => first <= place && place <= last).map((s) => s[2]),
      ...chart.marks.filter((mark) => byDay && mark[0] === place).map((mark) => mark[2]),
    ];
    return `${byDay ? dayText(xOf(chart, place)) : `${chart.labels[place]} Hz`}: ${parts.join(" · ")}`;
  }

  function axesOf(chart) {
    const common = {
      stroke: () => colour("faint"),
      font: "11px system-ui, sans-serif",
      ticks: { show: false },
      grid: { stroke: () => colour("line"), width: 1 },
    };
    const days = {
      incrs: [1, 2, 7, 14, 30, 60, 90, 180, 360].map((count) => count * DAY_S),
      values: (_, splits) => splits.map(dayText),
    };
    const bins = { incrs: [1, 2, 3, 4, 6, 12], values: (_, splits) => splits.map((at) => chart.labels[at] ?? "") };
    const hours = { incrs: [1, 2, 3, 6, 12], values: (_, splits) => splits.map((hour) => `${hour} h`) };
    return [
      { ...common, size: 24, space: 48, ...(chart.first_day === null ? bins : days) },
      { ...common, size: 40, space: 24, ...(chart.hours.length ? hours : {}) },
    ];
  }

  function draw(figure) {
    const area = figure.querySelector(".area");
    if (plots.has(figure) || !area.clientWidth) return;
    const chart = JSON.parse(figure.dataset.chart);
    const output = figure.querySelector("output");
    const range = chart.hours.length ? [chart.hours[0], chart.hours.at(-1) + 1] : chart.limits;
    const options = {
      width: area.clientWidth,
      height: HEIGHT,
      padding: [16, 12, 0, 0],
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
      scales: { x: { time: chart.first_day !== null }, y: { range: () => range } },
      series: [{}, ...chart.series.map(styleOf), { auto: false }],
      axes: axesOf(chart),
      legend: { show: false },
      cursor: { y: false, points: { show: false } },
      hooks: {
        drawAxes: [(plot) => drawBehind(plot, chart)],
        draw: [(plot) => drawInFront(plot, chart)],
        setCursor: [(plot) => (output.textContent = reading(plot, chart) || output.textContent)],
      },
    };
    const columns = columnsOf(chart);
    // One series without values keeps the scales alive in a map, whose own are drawn by hand.
    const plot = new uPlot(options, [...columns, columns[0].map(() => null)], area);
    const follow = ({ clientX, clientY }) => {
      const { left, top } = plot.over.getBoundingClientRect();
      plot.setCursor({ left: clientX - left, top: clientY - top });
    };
    plot.over.addEventListener("pointerdown", follow);
    plot.over.addEventListener("pointermove", (event) => event.pointerType === "touch" && follow(event));
    plots.set(figure, plot);
    sizes.observe(area);
  }

  const sizes = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      const plot = plots.get(target.parentElement);
      if (!target.isConnected) {
        plot?.destroy();
        plots.delete(target.parentElement);
        sizes.unobserve(target);
      } else if (target.clientWidth && target.clientWidth !== plot.width) {
        plot.setSize({ width: target.clientWidth, height: HEIGHT });
      }
    }
  });
  const nearing = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
    { rootMargin: "600px" },
  );
  const openFigures = (root) =>
    [...root.querySelectorAll("figure[data-chart]")].filter((each) => !each.closest("details:not([open])"));

  function mount(root) {
    openFigures(root).slice(0, DRAWN_AT_ONCE).forEach(draw);
    root.querySelectorAll("figure[data-chart]").forEach((figure) => nearing.observe(figure));
  }

  const repaint = () => plots.forEach((plot) => plot.redraw(true, true));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
  addEventListener("beforeprint", () => {
    document.documentElement.classList.add("paper");
    repaint();
    openFigures(document).forEach(draw);
  });
  addEventListener("afterprint", () => {
    document.documentElement.classList.remove("paper");
    repaint();
  });

  mount(document);
  return { mount };
})();
