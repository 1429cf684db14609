/** What the preview's page and the dashboard share. */
export const PAGE_STYLE = `
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --line: #d9dde3; --text: #1b2129; --soft: #59636f;
  --old: #c3cbd6; --new: #2563d9; --on-new: #fff; --serving: #b4530a;
  --red: #b3202c; --red-tint: #fdecee; --green: #16692f; --green-tint: #e3f7e8;
  --amber: #805400; --amber-tint: #fff4d6; --blue: #1c54bd; --blue-tint: #e6eefd;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0e1116; --card: #171c23; --line: #2f3742; --text: #e4e9ef; --soft: #9aa5b2;
    --old: #465162; --new: #6ea3ff; --on-new: #0e1116; --serving: #ffb35c;
    --red: #ff9099; --red-tint: #3a1a1f; --green: #74d68f; --green-tint: #142e1d;
    --amber: #f0c55e; --amber-tint: #33290f; --blue: #8db7ff; --blue-tint: #182943;
  }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
main { max-width: 1120px; margin: 0 auto; padding: 24px 20px 40px; }
code, pre { font: 13px/1.55 ui-monospace, SFMono-Regular, Menlo, Consolas, monospace; }
a { color: var(--blue); text-underline-offset: 3px; font-weight: 600; }
:focus-visible { outline: 2px solid var(--blue); outline-offset: 2px; }
[tabindex="-1"]:focus-visible { outline: none; }
.skip:not(:focus) { position: absolute; clip-path: inset(50%); }
h1 { margin: 2px 0; font-size: 26px; line-height: 1.25; }
h2 { margin: 0 0 6px; font-size: 18px; }
h3 { margin: 20px 0 8px; }
h3, thead th, dt, .product { color: var(--soft); font-size: 12px; font-weight: 600; letter-spacing: .04em; text-transform: uppercase; }
p { margin: 4px 0; }
ul { margin: 4px 0; padding-left: 20px; }
.soft, figcaption, .legend { color: var(--soft); font-size: 13px; font-weight: 400; }
section { margin: 14px 0; padding: 16px 20px; background: var(--card); border: 1px solid var(--line); border-radius: 10px; }
.red { --tone: var(--red); --tint: var(--red-tint); }
.amber { --tone: var(--amber); --tint: var(--amber-tint); }
.blue { --tone: var(--blue); --tint: var(--blue-tint); }
.green { --tone: var(--green); --tint: var(--green-tint); }
.plain { --tone: var(--soft); --tint: var(--page); }
.badge { display: inline-block; margin: 1px 4px 1px 0; padding: 1px 10px; border-radius: 99px; color: var(--tone); background: var(--tint); font-size: 13px; line-height: 1.6; font-weight: 600; white-space: nowrap; }
.badge.red { color: var(--card); background: var(--red); }
h1 .badge, h2 .badge { vertical-align: middle; }
.callout { margin: 10px 0; padding: 10px 16px; border-left: 4px solid var(--tone); border-radius: 6px; background: var(--tint); }
.callout > b, .callout > h2 { color: var(--tone); font-size: 15px; }
.note { margin-top: 12px; padding-left: 12px; border-left: 3px solid var(--line); }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 8px 10px; text-align: left; vertical-align: baseline; }
thead th { overflow-wrap: normal; }
tbody th { font-weight: 400; }
tbody tr { border-top: 1px solid var(--line); }
tr.red, tr.amber { box-shadow: inset 3px 0 var(--tone); }
.steps { font-size: 14px; }
.steps th, .steps td { padding: 3px 12px; }
.steps thead th:not(:first-child, :last-child) { overflow-wrap: anywhere; }
.steps tbody th { overflow-wrap: normal; }
.steps td:last-child:not([colspan]) { white-space: nowrap; }
.steps td span { display: inline-block; min-width: 52px; }
.steps tr.amber { background: var(--tint); }
dl { display: flex; flex-wrap: wrap; gap: 8px; margin: 14px 0 0; }
dl div { flex: 1 1 auto; padding: 8px 14px; background: var(--page); border-radius: 8px; }
dd { margin: 0; font-size: 16px; font-weight: 600; }
figure { margin: 10px 0 0; }
figcaption b { margin-right: 6px; color: var(--text); font-size: 15px; }
svg { display: block; width: 100%; overflow: visible; }
.chart svg { width: calc(100% - 66px); }
svg text { fill: var(--soft); font-size: 11px; text-anchor: middle; }
svg .side { text-anchor: start; }
svg .old { fill: var(--old); }
svg .new { fill: var(--new); }
svg .on-old { fill: var(--text); }
svg .on-new { fill: var(--on-new); font-weight: 600; }
svg .base { stroke: var(--line); }
svg .rule { stroke: var(--soft); stroke-dasharray: 3 4; }
svg .hold { stroke: var(--amber); stroke-width: 2; stroke-dasharray: 2 2; }
svg .serving { stroke: var(--serving); stroke-width: 2; stroke-linecap: square; pointer-events: none; }
svg .narrow { display: none; }
.legend span { display: inline-block; margin-right: 16px; }
.legend span::before { content: ""; display: inline-block; box-sizing: border-box; width: 12px; height: 12px; margin-right: 6px; border-radius: 2px; background: var(--old); vertical-align: -1px; }
.legend .new::before { background: var(--new); }
.legend .serving::before { width: 16px; height: 2px; background: var(--serving); vertical-align: 4px; }
.cause { margin: 8px 0; }
.cause > code { font-weight: 600; }
.cause div { padding-left: 16px; color: var(--soft); }
.cause div :is(del, ins) { padding: 1px 2px; border-radius: 3px; font-weight: 600; text-decoration: none; }
.cause div del { color: var(--red); background: var(--red-tint); }
.cause div ins { color: var(--green); background: var(--green-tint); }
.cause pre, details { margin: 8px 0; border: 1px solid var(--line); border-radius: 8px; overflow: hidden; }
summary { padding: 7px 12px; background: var(--page); cursor: pointer; }
summary:focus-visible { outline-offset: -2px; border-radius: 7px; }
pre { margin: 0; white-space: pre-wrap; }
pre > * { display: block; padding: 0 12px; text-decoration: none; }
pre ins { background: var(--green-tint); }
pre del { background: var(--red-tint); }
pre i { padding: 3px 12px; color: var(--blue); background: var(--blue-tint); font-style: normal; }
@media (max-width: 760px) {
  main { padding: 16px 10px 32px; }
  section { padding: 12px; }
  h1 { clear: both; font-size: 22px; }
  svg .wide { display: none; }
  svg .narrow { display: inline; }
  .steps th, .steps td { padding: 3px 6px; }
  .stacked thead { display: none; }
  .stacked tbody tr { display: flex; flex-wrap: wrap; gap: 6px 18px; padding: 10px 0 10px 10px; }
  .stacked th, .stacked td { padding: 0; }
  .stacked th { width: 100%; }
  .stacked td:empty { display: none; }
  .stacked td::before { content: attr(data-title); display: block; color: var(--soft); font-size: 12px; }
}
`;
