import { fieldsOf } from '../base/records.js';
import { RUNTIME_CONTAINER } from '../kube/keys.js';

const DIGEST_DIGITS = 12;

/** Such as `1.4.0`, or the start of a digest where there is no tag. */
export function tagOf(image: string): string {
  const [name = '', digest] = image.split('@');
  const tag = /:([^:/]+)$/.exec(name)?.[1];
  return tag ?? digest?.split(':').at(-1)?.slice(0, DIGEST_DIGITS) ?? 'latest';
}

function imagesOf(spec: unknown): unknown[] {
  const { main, pod, follower } = fieldsOf(spec);
  const sidecars = [fieldsOf(pod).initContainers]
    .flat()
    .map(fieldsOf)
    .filter(({ name, restartPolicy }) => name === RUNTIME_CONTAINER && restartPolicy === 'Always');
  return [fieldsOf(main).image, ...sidecars.map(({ image }) => image), ...(follower ? imagesOf(follower) : [])];
}

/** The tags of the workers' main containers and Dynamo sidecars in a generation's `source`, joined by commas. Empty where it names none. */
export function imageTagsOf(workerSource: unknown): string {
  const images = Object.values(fieldsOf(fieldsOf(workerSource).workers)).flatMap(imagesOf);
  return [...new Set(images.filter((image) => typeof image === 'string').map(tagOf))].join(',');
}
