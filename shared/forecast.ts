// Single exponential smoothing: S₂ = y₁ and Sₜ₊₁ = α·yₜ + (1 − α)·Sₜ, with the α that has the least mean squared error.

export interface Forecast {
  /** In (0, 1]. Where every α does equally well, it is 1, which forecasts the last value. */
  alpha: number;
  /** The mean of (yₜ − Sₜ)² from the second value on; 0 for a single value. */
  mse: number;
  forecast: number;
}

const GOLDEN = (Math.sqrt(5) - 1) / 2;
const LEAST_ALPHA = 1e-6;
const WIDEST_STEP = 0.05;
/** The search ends when its interval has shrunk to this share of the bracket. */
const TOLERANCE = 1e-4;

function smooth(values: Float64Array, alpha: number): Forecast {
  const kept = 1 - alpha;
  let level = values[0]!;
  let squares = 0;
  for (let index = 1; index < values.length; index++) {
    const error = values[index]! - level;
    squares += error * error;
    // In this form a constant history, and α = 1, pick up no rounding error.
    level = values[index]! - kept * error;
  }
  return { alpha, mse: squares / Math.max(1, values.length - 1), forecast: level };
}

function goldenSection(values: Float64Array, low: number, high: number): Forecast {
  const tolerance = TOLERANCE * (high - low);
  let left = smooth(values, high - GOLDEN * (high - low));
  let right = smooth(values, low + GOLDEN * (high - low));
  while (high - low > tolerance) {
    if (left.mse < right.mse) {
      high = right.alpha;
      right = left;
      left = smooth(values, high - GOLDEN * (high - low));
    } else {
      low = left.alpha;
      left = right;
      right = smooth(values, low + GOLDEN * (high - low));
    }
  }
  return left.mse < right.mse ? left : right;
}

/** From α = 1 downwards. Smoothing remembers about 1 ÷ α values, so near 0 the curve changes by ratios, not by steps. */
function survey(values: Float64Array): Forecast[] {
  const trials: Forecast[] = [];
  for (let alpha = 1; alpha * values.length > 0.1; alpha -= Math.min(WIDEST_STEP, alpha / 3)) {
    if (alpha > LEAST_ALPHA) trials.push(smooth(values, alpha));
  }
  return [...trials, smooth(values, LEAST_ALPHA)];
}

/** Forecasts the value after these, or nothing if there is none. Missing readings (NaN) are left out. */
export function forecast(values: ArrayLike<number>): Forecast | undefined {
  let known = new Float64Array(values);
  if (known.includes(NaN)) known = known.filter((value) => !Number.isNaN(value));
  if (known.length === 0) return undefined;

  // Golden-section search finds one dip and never reaches an end of its interval. The error curve can have several
  // dips, or its least at an end, so a coarse survey brackets each dip and its own points stay candidates.
  const trials = survey(known);
  let best = trials[0]!;
  for (const [index, trial] of trials.entries()) {
    const above = trials[index - 1] ?? trial;
    const below = trials[index + 1] ?? trial;
    const isDip = (above === trial || trial.mse < above.mse) && trial.mse <= below.mse;
    if (!isDip) continue;
    if (trial.mse < best.mse) best = trial;
    const refined = goldenSection(known, below.alpha, above.alpha);
    if (refined.mse < best.mse) best = refined;
  }
  return best;
}
