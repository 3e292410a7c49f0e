import type { Figures } from "./metrics";

const [WIDTH, HEIGHT] = [300, 60];

export interface Chart {
  title: string;
  lines: { figure: keyof Figures; label?: string }[];
  format(value: number): string;
  /** Keeps noise near zero from filling the chart. */
  leastTop: number;
}

/** The next of 1, 2, 5, 10, 20, … at any scale. */
function roundUp(value: number): number {
  const scale = 10 ** Math.floor(Math.log10(value));
  return scale * ([1, 2, 5].find((step) => step * scale >= value) ?? 10);
}

/** `span` is in seconds. */
export function TimeChart({
  title,
  lines,
  format,
  leastTop,
  points,
  span,
}: Chart & { points: Figures[]; span: number }) {
  const latest = points.at(-1);
  const top = roundUp(
    Math.max(leastTop, ...lines.flatMap(({ figure }) => points.map((point) => point[figure] ?? 0))),
  );
  const runsOf = (figure: keyof Figures) => {
    const runs: [number, number][][] = [[]];
    for (const { at, [figure]: value } of points) {
      if (value === undefined) runs.push([]);
      else runs.at(-1)!.push([WIDTH * (1 - (latest!.at - at) / span), HEIGHT * (1 - value / top)]);
    }
    return runs.filter((run) => run.length > 0);
  };
  return (
    <figure aria-label={title}>
      <figcaption>
        <span>{title}</span>
        {lines.map(({ figure, label }, index) => (
          <span>
            {label && <small class={`series-${index}`}>{label} </small>}
            <b>{latest?.[figure] === undefined ? "–" : format(latest[figure])}</b>
          </span>
        ))}
      </figcaption>
      <div class="plot" aria-hidden="true">
        <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} preserveAspectRatio="none">
          {lines.flatMap(({ figure }, index) =>
            runsOf(figure).map((run) => (
              <g class={`series-${index}`}>
                <path class="area" d={`M${run.join("L")}V${HEIGHT}H${run[0]![0]}Z`} />
                <path class="line" d={`M${run[0]}L${run.join("L")}`} />
              </g>
            )),
          )}
        </svg>
        <small>{format(top)}</small>
      </div>
    </figure>
  );
}
