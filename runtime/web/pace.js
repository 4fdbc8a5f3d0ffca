// Keeps each submission within a time budget, so that no watchdog takes the device away.
// A page has no reliable clock on the device, so a slice is timed by waiting for it.

// The smallest slice: enough to fill a device, in fewer groups if each takes many iterations.
const FIRST_GROUPS = 256;
const FIRST_ITERATIONS = 1 << 16;
const FEWEST_GROUPS = 16;
const MOST_GROWTH = 8; // from one slice to the next: later iterations may take longer

// What is known of one kernel's speed.
export class Pace {
  constructor(gpu, groupIterations) {
    this.gpu = gpu;
    const filling = Math.floor(FIRST_ITERATIONS / groupIterations);
    this.firstGroups = Math.max(Math.min(filling, FIRST_GROUPS), FEWEST_GROUPS);
    this.forget();
  }

  forget() {
    this.groupMs = null;
    this.mostGroups = this.firstGroups; // in a slice
  }

  learn(groups, ms) {
    this.groupMs = ms / groups;
    // Aiming at half leaves room for error.
    const fitting = Math.floor(this.gpu.budgetMs / 2 / this.groupMs);
    const grown = MOST_GROWTH * Math.max(groups, this.mostGroups);
    this.mostGroups = Math.max(Math.min(fitting, grown), this.firstGroups);
  }

  // `dispatch` records `groups` groups. A whole launch of a known speed need not be waited for.
  async run(groups, isWhole, dispatch) {
    const { gpu } = this;
    if (isWhole && this.groupMs !== null) {
      await dispatch();
      gpu.expect(this, groups * this.groupMs);
      return;
    }
    await gpu.drain();
    const start = performance.now();
    await dispatch();
    await gpu.drain();
    this.learn(groups, performance.now() - start);
  }
}
