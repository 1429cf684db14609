import { print, say, withoutControls } from '../system/terminal.js';

/** Where a node command writes its lines: data to `print`, all else to `say`. */
export interface Output {
  readonly print: (line: string) => void;
  readonly say: (line: string) => void;
}

export const TERMINAL: Output = { print: (line) => print(`${withoutControls(line)}\n`), say };

/** For a loop: writes only those lines of a round that the round before did not have. */
export function onlyNews(write: (line: string) => void): (lines: readonly string[]) => void {
  let earlier = new Set<string>();
  return (lines) => {
    for (const line of lines) if (!earlier.has(line)) write(line);
    earlier = new Set(lines);
  };
}
