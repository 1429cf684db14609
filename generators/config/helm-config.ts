import * as z from 'zod';

const localPath = z
  .string()
  .min(1)
  .regex(
    /^(?![a-zA-Z][\w+.-]*:\/\/)/,
    'is remote, and a render may depend on the repository alone: copy it into the repository, as `helm pull` does',
  )
  .regex(/^(?!\/)/, "is absolute, and the syncer's checkout lies elsewhere: write it relative to this folder");

export const ReleaseName = z
  .string()
  .regex(
    /^[a-z0-9]([-a-z0-9.]{0,51}[a-z0-9])?$/,
    'not a release name: use at most 53 lower-case letters, digits and "-"',
  );

/** The `helm` section of wavegate.yaml. */
export const HelmConfig = z.strictObject({
  chart: localPath.describe("The chart's folder or .tgz file, relative to this folder."),
  values: z.array(localPath).default([]).describe('Values files, relative to this folder. The last one wins.'),
  release: ReleaseName.default('release-name').describe('What templates see as .Release.Name.'),
});
export type HelmConfig = z.infer<typeof HelmConfig>;
