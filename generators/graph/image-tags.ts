import { workersIn } from './fingerprint.js';
import type { ComponentSpec } from './model.js';
import { runtimeSidecarOf } from './sidecar-mode.js';

const DIGEST_DIGITS = 12;

/** Such as `1.4.0`, or the start of a digest where there is no tag. */
export function tagOf(image: string): string {
  const [name = '', digest] = image.split('@');
  const tag = /:([^:/]+)$/.exec(name)?.[1];
  return tag ?? digest?.split(':').at(-1)?.slice(0, DIGEST_DIGITS) ?? 'latest';
}

function imagesOf(spec: ComponentSpec): string[] {
  const own = [spec.main, runtimeSidecarOf(spec)].flatMap((container) => container?.image ?? []);
  return spec.follower ? [...own, ...imagesOf(spec.follower)] : own;
}

/** The tags of the workers' main containers and Dynamo sidecars in a generation's `source`, joined by commas. Empty where it names none. */
export function imageTagsOf(workerSource: unknown): string {
  return [...new Set(workersIn(workerSource).flatMap(imagesOf).map(tagOf))].join(',');
}
