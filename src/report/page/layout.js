// What the reader has laid out. Back and reload restore it, or the old height would be elsewhere.

export const layout = {
  // For each list, the start and end of the stretch that it shows.
  ranges: new Map(),
  // Whether a card or a fold is open, if that is not how it starts.
  opened: new Map(),
};
