import { fieldsOf } from '../base/records.js';

// These read a worker's main container as the source has it, or as a frozen generation does.

function commandText(main: unknown): string {
  const { command, args, env } = fieldsOf(main);
  const text = [command, args]
    .flat()
    .filter(Boolean)
    .join(' ')
    .replace(/^\s*#.*|\\\n/gm, ' ');
  return text.replace(/\$(?:\{(\w+)\}|\((\w+)\)|(\w+))/g, (whole, ...names: unknown[]) => {
    const value = fieldsOf(env)[String(names.find((name) => typeof name === 'string'))];
    return typeof value === 'string' ? value : whole;
  });
}

/** What follows a flag, up to the next one. Undefined if the flag is not given. */
export function flagValues(main: unknown, flag: string): string[] | undefined {
  const name = flag.replaceAll(/(?<=\w)-/g, '[-_]');
  const given = new RegExp(String.raw`(?:^|\s)${name}(?:[= \t]+((?:[^-\s|&;>][^\s|&;>]*[ \t]*)*)|(?![\w-]))`).exec(
    commandText(main),
  );
  return given ? (given[1]?.replace(/["']/g, '').match(/\S+/g) ?? []) : undefined;
}

/** The first of these that is given names the model. */
const NAMING_FLAGS = ['--served-model-name', '--model-name', '--model', '--model-path'];

/** The models that the workers' flags name, as far as those tell. */
export function declaredModels(workerSource: unknown): string[] {
  const names = Object.values(fieldsOf(fieldsOf(workerSource).workers)).flatMap((worker) => {
    const given = NAMING_FLAGS.map((flag) => flagValues(fieldsOf(worker).main, flag));
    return given.find((values) => values?.length) ?? [];
  });
  return [...new Set(names)].sort();
}

/** Both lists, if `after` lacks a name that `before` has. */
export function droppedModels(before: unknown, after: unknown): { before: string[]; after: string[] } | undefined {
  const [old, fresh] = [declaredModels(before), declaredModels(after)];
  return fresh.length > 0 && old.some((name) => !fresh.includes(name)) ? { before: old, after: fresh } : undefined;
}
