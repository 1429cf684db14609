export function sum<Item>(items: Iterable<Item>, valueOf: (item: Item) => number): number {
  let total = 0;
  for (const item of items) total += valueOf(item);
  return total;
}

/** Bisects from `known`, which is taken to be acceptable, to the acceptable integer that is nearest to `wanted`. */
export function nearestAcceptable(known: number, wanted: number, isAcceptable: (value: number) => boolean): number {
  if (known === wanted || isAcceptable(wanted)) return wanted;
  let [good, bad] = [known, wanted];
  while (Math.abs(good - bad) > 1) {
    const middle = Math.floor((good + bad) / 2);
    if (isAcceptable(middle)) good = middle;
    else bad = middle;
  }
  return good;
}
