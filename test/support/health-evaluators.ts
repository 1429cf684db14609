import { Environment } from '@marcbachmann/cel-js';
import { LuaFactory, LuaLibraries } from 'wasmoon';

const factory = new LuaFactory();

const toLua = (value) => {
  if (value === null || value === undefined) return 'nil';
  if (typeof value !== 'object') return JSON.stringify(value);
  if (Array.isArray(value)) return `{${value.map(toLua).join(',')}}`;
  return `{${Object.entries(value).map(([key, field]) => `[${toLua(key)}]=${toLua(field)}`)}}`;
};

/** Runs a health script as Argo CD does (H8): on the global `obj`, with the base and table libraries alone. */
export async function runLua(script, obj) {
  const lua = await factory.createEngine({ openStandardLibs: false });
  try {
    lua.global.loadLibrary(LuaLibraries.Base);
    lua.global.loadLibrary(LuaLibraries.Table);
    lua.doStringSync(`obj = ${toLua(obj)}`);
    return lua.doStringSync(script);
  } finally {
    lua.global.close();
  }
}

const environment = new Environment({ unlistedVariablesAreDyn: true });

/** Judges an object as Flux does (F22). An expression that reads an absent field throws. */
export function runCel({ inProgress, failed, current }: any, obj) {
  const observed = obj.status?.observedGeneration;
  if (Number.isInteger(observed) && observed !== obj.metadata.generation) return 'InProgress';
  const variables = JSON.parse(JSON.stringify(obj), (_key, value) => (Number.isInteger(value) ? BigInt(value) : value));
  const verdicts = { InProgress: inProgress, Failed: failed, Current: current };
  return (
    Object.keys(verdicts).find((name) => verdicts[name] && environment.evaluate(verdicts[name], variables)) ??
    'InProgress'
  );
}
