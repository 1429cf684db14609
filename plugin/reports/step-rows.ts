import { markup, type Markup, type Part } from './markup.js';
import type { Moment } from './moments.js';
import { holdText } from './step-table.js';

const LONGEST_OPEN_TABLE = 16;

function rowsOf({ label, phase, gpus, roles, holds }: Moment): Markup {
  const cells = [...roles.values()].map(
    ({ old, fresh, serving }) =>
      markup`<td><span>${old} + ${fresh}</span> <span class="soft">${serving} serving</span></td>`,
  );
  return markup`<tr><th scope="row">${label} ${phase}</th>${cells}<td>${gpus}</td></tr>${holds.map(
    (hold) =>
      markup`<tr class="amber"><th scope="row">hold</th><td colspan="${roles.size + 1}">${holdText(hold)}</td></tr>`,
  )}`;
}

/** The chart's figures, with the GPUs that each step holds. */
export function stepRows(moments: readonly Moment[]): Part {
  const roles = [...(moments[0]?.roles.keys() ?? [])];
  return (
    roles.length > 0 &&
    markup`<details${moments.length <= LONGEST_OPEN_TABLE && ' open'}><summary>Table of steps</summary>
<table class="steps"><thead><tr><th scope="col">Step</th>${roles.map((role) => markup`<th scope="col">${role}: old + new</th>`)}<th scope="col">GPUs</th></tr></thead>
<tbody>${moments.map(rowsOf)}</tbody></table></details>`
  );
}
