import { PAGE_STYLE } from '../reports/page-style.js';

export const STYLE = `${PAGE_STYLE}
h1::first-letter { text-transform: uppercase; }
header { margin-bottom: 18px; }
:target { scroll-margin-top: 12px; }
tr:target { background: var(--page); }
section.red { border-color: var(--red); }
.back { float: right; margin: 3px 0 6px 12px; font-size: 13px; }
.callout li { margin: 4px 0; }
.callout details, .callout summary { margin: 0; border: 0; background: none; }
.verdicts tbody th { min-width: 170px; }
summary .count { float: right; margin-left: 8px; font-size: 13px; }
.plus { color: var(--green); }
.minus { color: var(--red); }
`;
