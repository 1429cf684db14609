import { PAGE_STYLE } from '../reports/page-style.js';

export const STYLE = `${PAGE_STYLE}
/* A row that moves to another place must not take the window with it. */
html { overflow-anchor: none; scroll-padding-top: 70px; }
header, footer { max-width: 1120px; margin: 0 auto; padding: 14px 20px 0; }
header { display: flex; justify-content: space-between; align-items: center; }
header a { color: var(--text); font-size: 17px; text-decoration: none; }
footer { padding-bottom: 28px; }
main { padding-top: 8px; padding-bottom: 0; }
h1 { margin: 10px 0 4px; }
time { white-space: nowrap; }
#lost, #stale { position: sticky; top: 0; z-index: 1; }
#lost:not(:empty) { z-index: 2; padding: 10px 20px; color: var(--card); background: var(--red); font-weight: 600; text-align: center; }
.is-lost #pulse { visibility: hidden; }
.is-lost #view { filter: grayscale(1); }
#filters, #filters nav, #pages { display: flex; flex-wrap: wrap; gap: 8px; align-items: center; }
#filters { margin-top: 12px; }
#filters form { flex: 1 1 280px; }
#filter { width: 100%; padding: 7px 12px; color: inherit; background: var(--card); border: 1px solid var(--soft); border-radius: 8px; font: 16px/1.4 system-ui, sans-serif; }
#filter::placeholder { color: var(--soft); }
#filters a, #pages a, button { padding: 7px 12px; color: var(--text); background: var(--card); border: 1px solid var(--line); border-radius: 8px; font-weight: 400; text-decoration: none; }
#filters a[aria-current] { color: var(--card); background: var(--text); }
#pages { justify-content: center; margin: 12px 0; }
#pools { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(320px, 100%), 1fr)); gap: 14px; }
#pools section { margin: 0; }
#pools:not(:empty) { margin: 14px 0; }
.soft a { color: inherit; font-weight: inherit; }
.fleet { table-layout: fixed; }
.fleet thead th:nth-child(1) { width: 29%; }
.fleet thead th:nth-child(2) { width: 96px; }
.fleet thead th:nth-child(3) { width: 13%; }
.fleet thead th:nth-child(4) { width: 64px; }
.fleet tbody th > a { display: inline-block; min-height: 24px; }
.replicas { table-layout: fixed; font-size: 14px; }
.replicas thead th:first-child { width: 40%; }
.replicas th, .replicas td { padding-block: 3px; }
#history thead th:first-child { width: 34%; }
#replicas figure { margin-top: 18px; }
.command { display: flex; gap: 10px; align-items: center; justify-content: space-between; margin: 6px 0 2px; padding: 4px 4px 4px 10px; background: var(--page); border: 1px solid var(--line); border-radius: 8px; }
button { flex: none; min-width: 72px; padding: 4px 10px; font: inherit; font-size: 13px; cursor: pointer; }
svg.small { width: 96px; margin: 4px 0; }
svg .before { text-anchor: end; }
svg .track { fill: var(--page); stroke: var(--line); }
svg .waiting { fill: var(--blue-tint); stroke: var(--new); stroke-dasharray: 3 2; }
svg .stopping { fill: var(--amber-tint); stroke: var(--amber); }
svg .mark { stroke: var(--text); stroke-width: 2; }
.legend .waiting::before { background: var(--blue-tint); border: 1px dashed var(--new); }
.legend .stopping::before { background: var(--amber-tint); border: 1px solid var(--amber); }
@media (max-width: 760px) {
  header, footer { padding-inline: 10px; }
  #stale { position: static; }
  #filters nav { gap: 5px; }
  #filters a { padding-inline: 7px; font-size: 13px; }
  .fleet td:last-child { width: 100%; }
  .fleet td:last-child::before { display: none; }
}
`;
