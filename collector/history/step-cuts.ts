/** Where rows pass from one step into another. All the series of a table share this, so it is found once. */
export class StepCuts {
  /** How many runs of rows there are. The arrays may be longer. */
  length = 0;
  /** The start of each run's step. Where the clock went back, a step comes again. */
  starts = new Float64Array(0);
  /** The row after each run's last. */
  ends = new Int32Array(0);

  find(times: Float64Array, stepMs: number): void {
    const rows = times.length;
    if (this.ends.length < rows) [this.starts, this.ends] = [new Float64Array(2 * rows), new Int32Array(2 * rows)];
    const { starts, ends } = this;
    let length = 0;
    for (let row = 0, end = NaN; row < rows; length++) {
      const first = times[row++]!;
      const start = first >= end && first < end + stepMs ? end : Math.floor(first / stepMs) * stepMs;
      end = start + stepMs;
      while (row < rows && times[row]! < end && times[row]! >= start) row++;
      starts[length] = start;
      ends[length] = row;
    }
    this.length = length;
  }
}
