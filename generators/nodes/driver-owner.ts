import * as z from 'zod';
import { InputError } from '../base/diagnostics.js';
import type { StringMap } from '../base/records.js';
import { selects } from '../kube/label-selector.js';
import type { Manifest } from '../kube/manifest.js';
import { parseLive } from './node.js';

export const OWNER_LABEL = 'nvidia.com/gpu-operator.driver.owner';

export interface Driver {
  readonly name: string;
  readonly isDefault: boolean;
  readonly selector: StringMap;
}

const DriverSpec = z.object({
  default: z.boolean().default(false),
  nodeSelector: z.record(z.string(), z.string()).default({}),
});

/** The NVIDIADrivers that are not being deleted. */
export function driversOf(objects: readonly Manifest[]): Driver[] {
  return objects
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map((object) => {
      const parsed = parseLive(DriverSpec, object, 'spec');
      return { name: object.metadata.name, isDefault: parsed.default, selector: parsed.nodeSelector };
    });
}

function namesOf(drivers: readonly Driver[]): string {
  return drivers.map(({ name }) => name).join(' and ');
}

function refuse(reason: string): never {
  throw new InputError(`no driver owner is changed on any node, because ${reason}`);
}

/** Each GPU node's driver by node name, or undefined where it has none. Throws if any node's is ambiguous. */
export function assignOwners(
  gpuNodes: readonly { readonly name: string; readonly labels: StringMap }[],
  drivers: readonly Driver[],
): Map<string, string | undefined> {
  const defaults = drivers.filter(({ isDefault }) => isDefault);
  if (defaults.length > 1) refuse(`the NVIDIADrivers ${namesOf(defaults)} each have spec.default: keep one`);
  for (const { name, isDefault, selector } of drivers) {
    if (isDefault && Object.keys(selector).length > 0)
      refuse(`the default NVIDIADriver ${name} has a nodeSelector: remove it`);
    if (OWNER_LABEL in selector) refuse(`the NVIDIADriver ${name} selects on ${OWNER_LABEL}: select on another label`);
  }
  return new Map(
    gpuNodes.map(({ name, labels }) => {
      const matching = drivers.filter(
        ({ isDefault, selector }) => !isDefault && selects({ matchLabels: selector }, labels),
      );
      if (matching.length > 1)
        refuse(`the NVIDIADrivers ${namesOf(matching)} each select ${name}: narrow a nodeSelector`);
      return [name, (matching[0] ?? defaults[0])?.name];
    }),
  );
}
